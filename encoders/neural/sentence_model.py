"""Any sentence-transformers model as an encoder."""

import copy
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import model2vec_rs
import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device
from tokenizers import Tokenizer

from sentsift.arrays import Floats, Ints, Mask, slices, slices_by_weight, unit
from sentsift.encoders.neural.loading import check_tokenizer, loading, quietly
from sentsift.encoders.neural.runtime import BATCH_TOKENS, explaining_out_of_memory, has_bfloat16
from sentsift.encoders.neural.tokenized import CHARACTERS_A_TOKEN, TOKENIZED_ROWS
from sentsift.encoders.readability import in_known_script
from sentsift.errors import EncoderError, listed
from sentsift.files import replacing
from sentsift.progress import progress

DEFAULT_MAX_TOKENS = 512
"""For a model that states no limit."""
HIGHEST_MAX_TOKENS = 1 << 15
SPECIAL_TOKENS = 2
"""About how many a tokenizer adds to a text."""

OPENING_DEPTH = 5 / 6
"""How far through the layers a text's first token tells most about its form. The last layers turn to its topic."""

SAFE_COSINE = 0.998
"""bfloat16 is used only if each probe's vector stays at least this near its vector in float32."""
_PROBES = "Is it safe?", "Rain fell on 12 of the 30 days, and the harvest (mostly barley) came in late.", "今天下雨了。"

_UNDECLARED_PROMPTS = {
    r"(.*/)?(multilingual-)?e5-(small|base|large)(-v2)?/?": {"query": "query: ", "document": "passage: "}
}
"""The prompts of models that need some although their files name none, by a pattern of the model's name."""


class SentenceModel:
    """Wraps a `SentenceTransformer`. Threads may share one.

    Queries are encoded in full precision, and passages in bfloat16 where that is quicker and changes little.
    """

    kind: ClassVar[str] = "transformer"

    def __init__(self, model: Any) -> None:
        self.model = model.eval()
        self.is_static = isinstance(model.tokenizer, Tokenizer)
        """Whether it starts with a table of token vectors, and not with a transformer."""
        tokenizer = model.tokenizer if self.is_static else model.tokenizer.backend_tokenizer
        self.tokenizer = Tokenizer.from_str(tokenizer.to_str())
        """A copy of the model's tokenizer that neither pads nor cuts."""
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self._max_tokens = min(model.max_seq_length or DEFAULT_MAX_TOKENS, HIGHEST_MAX_TOKENS)
        self._lock = threading.RLock()

    @classmethod
    def load(cls, name: str, device: str) -> "SentenceModel":
        """Load a folder or a model of the hub. Code that comes with it is never run."""
        with loading(name):
            model = SentenceTransformer(
                name, device=device, trust_remote_code=False, model_kwargs={"dtype": torch.float32}
            )
            encoder = cls(model)
        if encoder.is_static:
            return encoder
        check_tokenizer(model.tokenizer, name)
        config = model.transformers_model.config
        if config.num_labels == 1 and "SequenceClassification" in str(config.architectures):
            raise EncoderError(f"{name} scores pairs of texts, and gives no vectors. Name a sentence embedding model.")
        for pattern, prompts in _UNDECLARED_PROMPTS.items():
            if re.fullmatch(pattern, name) and not any(model.prompts.values()):
                model.prompts = dict(prompts)
        return encoder

    def save(self, folder: Path) -> None:
        # The library writes files in place. Copying them from a scratch folder makes each appear whole or not at all.
        with tempfile.TemporaryDirectory() as scratch, self._lock, quietly():
            self.model.save(scratch, create_model_card=False)
            for path in filter(Path.is_file, Path(scratch).rglob("*")):
                target = folder / path.relative_to(scratch)
                target.parent.mkdir(parents=True, exist_ok=True)
                with path.open("rb") as source, replacing(target) as file:
                    shutil.copyfileobj(source, file)

    @cached_property
    def dimensions(self) -> int:
        return int(self._encode_batch(self.model, _PROBES[:1], query=False).shape[1])

    def prompt(self, query: bool) -> str:
        """What the model wants in front of a query, or in front of a passage. It may be empty."""
        names = ["query"] if query else ["document", "passage", "corpus"]
        for name in [*names, self.model.default_prompt_name]:
            if self.model.prompts.get(name):
                return str(self.model.prompts[name])
        return ""

    def choose_prompts(self, query_name: str | None, passage_name: str | None) -> None:
        """Make the prompts of these names the ones that are used, and saved. "" is no prompt, and None no change."""
        named = {name: prompt for name, prompt in self.model.prompts.items() if prompt}
        for name in query_name, passage_name:
            if name and name not in named:
                raise EncoderError(
                    f'The model has no prompt "{name}" (found: {listed(sorted(named)) or "none"}). Name one.'
                )
        query = self.prompt(query=True) if query_name is None else named.get(query_name, "")
        passage = self.prompt(query=False) if passage_name is None else named.get(passage_name, "")
        self.model.prompts = {"query": query, "document": passage}
        self.model.default_prompt_name = None

    @property
    def unused_prompts(self) -> list[str]:
        """The names of its prompts, if it has some and none is under a name that says what it is for."""
        if self.prompt(query=True) or self.prompt(query=False):
            return []
        return sorted(name for name, prompt in self.model.prompts.items() if prompt)

    @property
    def size_bytes(self) -> int:
        return sum(weights.nbytes for weights in self.model.parameters())

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        def encode_batch(batch: list[str]) -> Floats:
            return self._encode_batch(self.model if query else self._passage_model, batch, query)

        return self._in_batches(texts, encode_batch, self.dimensions)

    def encode_with_openings(self, texts: Sequence[str]) -> Floats:
        """The features to fit a classifier on: each text's vector, and after it the state of its first token.

        Both have length one. E5 wants its queries' prompt for classifying, and bfloat16 is close enough. A table
        has no states, and gives only the vectors.
        """
        if self.is_static:
            return self.encode(texts, query=True)
        width = self.dimensions + self.model.transformers_model.config.hidden_size
        return self._in_batches(texts, self._batch_with_openings, width)

    def _in_batches(self, texts: Sequence[str], encode_batch: Callable[[list[str]], Floats], width: int) -> Floats:
        max_characters = CHARACTERS_A_TOKEN * self._max_tokens
        vectors = np.zeros((len(texts), width), np.float32)
        with progress("Running the encoder", len(texts)) as advance:
            for part in slices(len(texts), TOKENIZED_ROWS):
                beginnings = np.array([text[:max_characters] for text in texts[part]], object)
                for rows in self._batches(beginnings.tolist()):
                    vectors[part.start + rows] = encode_batch(beginnings[rows].tolist())
                    advance(len(rows))
        return vectors

    def _batch_with_openings(self, texts: list[str]) -> Floats:
        model = self._passage_model
        with self._lock, explaining_out_of_memory(), torch.inference_mode():
            model.transformers_model.config.output_hidden_states = True
            inputs = model.preprocess(texts, prompt=self.prompt(query=True) or None)
            outputs = model(batch_to_device(inputs, model.device))
            layers = outputs["all_layer_embeddings"]
            states = layers[round(OPENING_DEPTH * (len(layers) - 1))]
            # Before a text's first token come any padding on the left, a special token, and the prompt.
            first_tokens = outputs["attention_mask"].argmax(dim=1) + outputs.get("prompt_length", 1)
            openings = states[torch.arange(len(texts)), first_tokens.clamp(max=states.shape[1] - 1)]
            return np.hstack([unit(part.float().cpu().numpy()) for part in (outputs["sentence_embedding"], openings)])

    def encode_tokens(self, tokens: Ints) -> Floats:
        """(tokens, dimensions): each token encoded as a text of its own, between the model's special tokens."""
        # Any one word shows which special tokens the model adds, and where the text goes among them.
        pattern = self.tokenizer.encode("a")
        special_tokens = np.array(pattern.ids)[np.array(pattern.special_tokens_mask, bool)]
        text_position = pattern.special_tokens_mask.index(0)

        vectors = np.empty((len(tokens), self.dimensions), np.float32)
        with progress("Encoding the vocabulary (once)", len(tokens), " tokens") as advance, torch.inference_mode():
            for part in slices(len(tokens), BATCH_TOKENS[self.model.device.type] // 2):
                frames = np.tile(special_tokens, (len(tokens[part]), 1))
                ids = torch.from_numpy(np.insert(frames, text_position, tokens[part], axis=1)).to(self.model.device)
                outputs = self._passage_model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
                vectors[part] = outputs["sentence_embedding"].float().cpu().numpy()
                advance(len(ids))
        return unit(vectors)

    def reads(self, texts: Sequence[str]) -> Mask:
        return in_known_script(texts, lambda: self.tokenizer, self._unknown_id)

    @cached_property
    def _unknown_id(self) -> int | None:
        if self.is_static:
            unknown_id: int | None = model2vec_rs.Tokenizer.from_str(self.tokenizer.to_str()).unk_token_id
        else:
            unknown_id = self.model.tokenizer.unk_token_id
        return unknown_id

    def _batches(self, texts: list[str]) -> list[Ints]:
        """Group the rows into batches of like length and like cost. A text with no token is in none of them."""
        encodings = self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        lengths = np.array(list(map(len, encodings)))
        by_length = np.argsort(lengths, kind="stable")
        by_length = by_length[lengths[by_length] > 0]
        costs = lengths[by_length].clip(max=self._max_tokens) + SPECIAL_TOKENS
        return [by_length[part] for part in slices_by_weight(costs, BATCH_TOKENS[self.model.device.type])]

    def _encode_batch(self, model: Any, texts: Sequence[str], query: bool) -> Floats:
        encode = model.encode_query if query else model.encode_document
        prompt = self.prompt(query)
        with self._lock, explaining_out_of_memory():
            vectors = encode(
                list(texts), prompt=prompt, batch_size=len(texts), convert_to_tensor=True, show_progress_bar=False
            )
            return unit(vectors.float().cpu().numpy())

    @cached_property
    def _passage_model(self) -> Any:
        """A copy of the model in bfloat16 if the hardware has that and it changes little, or else the model itself."""
        if self.is_static or not has_bfloat16(self.model.device.type):
            return self.model
        with self._lock:
            halved = copy.deepcopy(self.model).to(torch.bfloat16)
        rough = self._encode_batch(halved, _PROBES, query=False)
        exact = self._encode_batch(self.model, _PROBES, query=False)
        cosines = (rough * exact).sum(axis=1)
        return halved if cosines.min() >= SAFE_COSINE else self.model
