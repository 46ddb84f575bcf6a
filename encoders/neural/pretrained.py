"""Loading a Hugging Face model, and running it over many texts."""

import shutil
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.attention import SDPBackend, sdpa_kernel

from sentsift.arrays import Floats, Ints, slices, slices_by_weight
from sentsift.errors import EncoderError, InputError
from sentsift.progress import progress

MAX_TOKENS = 512
BATCH_TOKENS = {"cpu": 1024, "cuda": 1 << 16}
TOKENIZED_ROWS = 1 << 14

Inputs = dict[str, torch.Tensor]


@dataclass
class Pretrained:
    """A model and its tokenizer. Threads may share one."""

    model: Any
    tokenizer: Any
    untrained: set[str]
    """The weights that the checkpoint lacked."""
    longest: int
    """The tokens that the model could read."""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def load(cls, kind: Any, name: str, device: str, max_tokens: int = MAX_TOKENS, **options: Any) -> "Pretrained":
        """Load a folder or a model of the hub as an `AutoModel` class. Code that comes with it is never run."""
        with loading(name):
            options |= {"trust_remote_code": False, "output_loading_info": True, "dtype": torch.float32}
            model, found = kind.from_pretrained(name, **options)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers makes up an empty one
            raise EncoderError(f"The model {name} has no tokenizer files. Save its tokenizer in the same folder.")
        if tokenizer.pad_token is None:  # as in GPT-2
            tokenizer.pad_token = tokenizer.eos_token
        if model.config.pad_token_id is None:
            model.config.pad_token_id = tokenizer.pad_token_id
        positions = getattr(model.config, "max_position_embeddings", -1)
        if 0 < positions < tokenizer.model_max_length:
            tokenizer.model_max_length = positions - 2  # RoBERTa's first two positions hold no token
        longest, tokenizer.model_max_length = tokenizer.model_max_length, min(tokenizer.model_max_length, max_tokens)
        with enough_memory():
            return cls(model.to(device).eval(), tokenizer, set(found["missing_keys"]), longest)

    def save(self, folder: Path, whole_length: bool = False) -> None:
        """Its tokenizer keeps the limit that it was loaded with, unless it is to have its `whole_length` again."""
        if whole_length:
            self.tokenizer.model_max_length = self.longest
        with quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        for weights in folder.glob("*.safetensors"):  # safetensors makes them private, whatever the umask
            shutil.copymode(folder / "config.json", weights)

    def tokens(self, texts: Sequence[str]) -> "Tokens":
        ids = [np.empty(0, np.int32)]
        lengths: list[int] = []
        for part in slices(len(texts), TOKENIZED_ROWS):
            starts = [text[: 20 * self.tokenizer.model_max_length] for text in texts[part]]
            with self._lock:
                found = self.tokenizer(
                    starts, truncation=True, return_attention_mask=False, return_token_type_ids=False
                )
            ids.append(np.fromiter(chain.from_iterable(found["input_ids"]), np.int32))
            lengths += map(len, found["input_ids"])
        return Tokens(np.concatenate(ids), np.array(lengths, np.int64), self.tokenizer.pad_token_id, self.model.device)

    def run(self, texts: Sequence[str], forward: Callable[[Inputs], torch.Tensor], width: int) -> Floats:
        """(texts, width): what `forward` gives, in batches of like length."""
        tokens, outputs = self.tokens(texts), [torch.empty((0, width), device=self.model.device)]
        order = np.argsort(tokens.lengths, kind="stable")
        with progress("Running the model", len(texts)) as advance, torch.inference_mode(), self.precision():
            for part in slices_by_weight(tokens.lengths[order] + 1, BATCH_TOKENS[self.model.device.type]):
                outputs.append(forward(tokens.inputs(order[part])).float())
                advance(len(outputs[-1]))
            return torch.cat(outputs).cpu().numpy()[np.argsort(order)]

    @contextmanager
    def precision(self, quick: bool = False) -> Iterator[None]:
        """bfloat16 where the device has it. A CPU takes it only if told to be `quick`, as in training."""
        device = self.model.device.type
        halved = has_bfloat16(device) and (device == "cuda" or quick)
        with enough_memory(), torch.autocast(device, torch.bfloat16) if halved else nullcontext(), steady_attention():
            yield


@dataclass(frozen=True)
class Tokens:
    """Of many texts, end to end."""

    ids: np.ndarray
    lengths: Ints
    padding: int
    device: torch.device

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    def inputs(self, rows: Ints) -> Inputs:
        """These texts, padded on the right."""
        places = np.arange(max(1, self.lengths[rows].max()))
        mask = places < self.lengths[rows, None]
        ids = np.full(mask.shape, self.padding, np.int64)
        ids[mask] = self.ids[(self._starts[rows, None] + places)[mask]]
        arrays = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
        return {name: torch.from_numpy(array).to(self.device, non_blocking=True) for name, array in arrays.items()}


def logits_at(model: Any, ids: torch.Tensor, present: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """(wanted, vocabulary). Only those places reach the head, whose projection would cost as much as all the layers."""
    count, narrowed = int(wanted.sum()), []

    def narrow(_: Any, __: Any, output: Any) -> None:
        # A CPU compiles a kernel for each shape that it meets.
        states = torch.nn.functional.pad(output.last_hidden_state[wanted], (0, 0, 0, -count % 16 if count else 16))
        output.last_hidden_state = states[None]
        narrowed.append(True)

    with model.base_model.register_forward_hook(narrow):
        logits: torch.Tensor = model(input_ids=ids, attention_mask=present.long(), return_dict=True).logits
    return (logits[0, :count] if narrowed else logits[wanted]).float()


def steady_attention() -> AbstractContextManager[None]:
    """Not cuDNN's, which plans anew for each shape, when every batch here has its own."""
    return sdpa_kernel([getattr(SDPBackend, name) for name in ("FLASH_ATTENTION", "EFFICIENT_ATTENTION", "MATH")])


def has_bfloat16(device: str) -> bool:
    """In hardware. Unlike float16 it cannot overflow, whatever the model."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def check_model(name: str) -> Any:
    """Gives its configuration."""
    with loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except Exception as error:  # the hub, safetensors and tokenizers share no base class
        cause, folder = str(error).strip().partition("\n")[0][:200], Path(name)
        if folder.exists():
            problem = (
                f"cannot be loaded from that folder ({cause}). Name one that a transformer's save_pretrained wrote"
            )
        elif folder.is_absolute() or name.startswith(".") or len(folder.parts) > 2:
            problem = "does not exist. Check the path"
        else:
            problem = f"is no folder here, and cannot be loaded from the hub ({cause}). Check its name, and the network"
        raise EncoderError(f"The model {name} {problem}.") from None


@contextmanager
def quietly() -> Iterator[None]:
    """transformers draws bars and prints a table of weights whenever it loads or saves."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    with warnings.catch_warnings(action="ignore"):  # the hub objects when its own variable says otherwise
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            with warnings.catch_warnings(action="ignore"):
                logging.enable_progress_bar()


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """The caller's own random numbers go on as they would have."""
    with torch.random.fork_rng(range(torch.cuda.device_count()) if device == "cuda" else []):
        torch.manual_seed(seed)
        yield


@contextmanager
def enough_memory(options: str = "--batch-size or --max-tokens") -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise InputError(f"The GPU ran out of memory. Free some, lower {options}, or pass --device cpu.") from None
