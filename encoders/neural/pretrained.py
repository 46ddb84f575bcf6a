"""A Hugging Face model with its tokenizer, and running it over many texts."""

import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from sentsift.arrays import Floats, slices, slices_by_weight
from sentsift.encoders.neural.loading import check_tokenizer, loading, quietly
from sentsift.encoders.neural.runtime import BATCH_TOKENS, explaining_out_of_memory, in_bfloat16, steady_attention
from sentsift.encoders.neural.tokenized import CHARACTERS_A_TOKEN, TOKENIZED_ROWS, ModelInputs, TokenizedTexts
from sentsift.progress import progress

MAX_TOKENS = 512
HEAD_ROWS_MULTIPLE = 16
"""A CPU compiles a kernel for each shape that it meets, so a head is given a multiple of this many rows."""


@dataclass
class PretrainedTransformer:
    """A model and its tokenizer. Threads may share one."""

    model: Any
    tokenizer: Any
    untrained: set[str]
    """The names of the weights that the checkpoint lacked, which are therefore random."""
    longest: int
    """The most tokens that the model could read. The tokenizer may have been given a lower limit."""
    _tokenizer_lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def load(
        cls, auto_class: Any, name: str, device: str, max_tokens: int = MAX_TOKENS, **options: Any
    ) -> "PretrainedTransformer":
        """Load a model in float32. Code that comes with it is never run.

        Args:
            auto_class: The class that gives it its head, such as `AutoModelForMaskedLM`.
            name: A folder, or a name on the hub.
            device: "cpu" or "cuda".
            max_tokens: Where the tokenizer cuts texts off, unless the model reads even fewer.
            **options: For `from_pretrained`.
        """
        fixed_options = {"trust_remote_code": False, "output_loading_info": True, "dtype": torch.float32}
        with loading(name):
            model, loading_info = auto_class.from_pretrained(name, **(options | fixed_options))
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        check_tokenizer(tokenizer, name)
        if tokenizer.pad_token is None:  # as in GPT-2
            tokenizer.pad_token = tokenizer.eos_token
        if model.config.pad_token_id is None:
            model.config.pad_token_id = tokenizer.pad_token_id
        longest = _longest_input(model, tokenizer)
        tokenizer.model_max_length = min(longest, max_tokens)
        with explaining_out_of_memory():
            model = model.to(device).eval()
        return cls(model, tokenizer, set(loading_info["missing_keys"]), longest)

    def save(self, folder: Path, whole_length: bool = False) -> None:
        """Save the model and its tokenizer. With `whole_length`, the tokenizer loses the limit that `load` set."""
        if whole_length:
            self.tokenizer.model_max_length = self.longest
        with quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        # safetensors makes its files private, whatever the umask.
        for weights in folder.glob("*.safetensors"):
            shutil.copymode(folder / "config.json", weights)

    def tokens(self, texts: Sequence[str]) -> TokenizedTexts:
        """Tokenize the texts, with special tokens, each up to the tokenizer's limit."""
        max_characters = CHARACTERS_A_TOKEN * self.tokenizer.model_max_length
        ids = [np.empty(0, np.int32)]
        lengths: list[int] = []
        for part in slices(len(texts), TOKENIZED_ROWS):
            beginnings = [text[:max_characters] for text in texts[part]]
            with self._tokenizer_lock:
                encoded = self.tokenizer(
                    beginnings, truncation=True, return_attention_mask=False, return_token_type_ids=False
                )
            ids.append(np.fromiter(chain.from_iterable(encoded["input_ids"]), np.int32))
            lengths.extend(map(len, encoded["input_ids"]))
        padding = self.tokenizer.pad_token_id
        return TokenizedTexts(np.concatenate(ids), np.array(lengths, np.int64), padding, self.model.device)

    def run(self, texts: Sequence[str], forward: Callable[[ModelInputs], torch.Tensor], width: int) -> Floats:
        """Apply `forward` to batches of texts of like length. Returns (texts, width), in the texts' order."""
        tokens = self.tokens(texts)
        by_length = np.argsort(tokens.lengths, kind="stable")
        batches = slices_by_weight(tokens.lengths[by_length] + 1, BATCH_TOKENS[self.model.device.type])
        outputs = [torch.empty((0, width), device=self.model.device)]
        with progress("Running the model", len(texts)) as advance, torch.inference_mode(), self.precision():
            for batch in batches:
                rows = by_length[batch]
                outputs.append(forward(tokens.inputs(rows)).float())
                advance(len(rows))
            return torch.cat(outputs).cpu().numpy()[np.argsort(by_length)]

    @contextmanager
    def precision(self, quick: bool = False) -> Iterator[None]:
        """Compute in bfloat16 where the hardware has it. A CPU does so only if `quick` is set, as in training."""
        device = self.model.device.type
        arithmetic = in_bfloat16(device) if device == "cuda" or quick else nullcontext()
        with explaining_out_of_memory(), arithmetic, steady_attention():
            yield


def _longest_input(model: Any, tokenizer: Any) -> int:
    """The tokenizer's limit, unless that is more than the model has positions for."""
    positions: int = getattr(model.config, "max_position_embeddings", -1)
    if 0 < positions < tokenizer.model_max_length:
        return positions - 2  # RoBERTa's first two positions hold no token
    return int(tokenizer.model_max_length)


def logits_at(model: Any, ids: torch.Tensor, present: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Compute a language model's logits at some positions only.

    At every position, the head's projection onto the vocabulary would cost as much as all the layers. So a hook
    replaces the hidden states by those of the wanted positions before they reach the head.

    Args:
        model: A transformer with a language-model head.
        ids: (texts, tokens) token ids.
        present: (texts, tokens), false for padding.
        wanted: (texts, tokens), true where logits are wanted.

    Returns:
        (wanted positions, vocabulary), in float32.
    """
    count = int(wanted.sum())
    padding_rows = -count % HEAD_ROWS_MULTIPLE if count else HEAD_ROWS_MULTIPLE
    hook_ran = False

    def keep_wanted_states(_module: Any, _inputs: Any, output: Any) -> None:
        nonlocal hook_ran
        states = torch.nn.functional.pad(output.last_hidden_state[wanted], (0, 0, 0, padding_rows))
        output.last_hidden_state = states[None]  # as a batch of one text
        hook_ran = True

    with model.base_model.register_forward_hook(keep_wanted_states):
        logits: torch.Tensor = model(input_ids=ids, attention_mask=present.long(), return_dict=True).logits
    if hook_ran:
        return logits[0, :count].float()
    # Some models call a part of their base model directly, and so have computed every position.
    return logits[wanted].float()
