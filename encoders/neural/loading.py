"""Calling transformers' loaders quietly, and turning their failures into errors that name a remedy."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers

from sentsift.encoders.hub import hub_failure
from sentsift.errors import EncoderError

MAX_CAUSE_CHARACTERS = 200


def check_model(name: str) -> Any:
    """Refuse a folder or a hub name that is no model, without loading weights. Returns the model's configuration."""
    with loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def check_tokenizer(tokenizer: Any, name: str) -> None:
    """For a model with no tokenizer files, transformers makes up a tokenizer of special tokens alone."""
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise EncoderError(f"The model {name} has no tokenizer files. Save its tokenizer in the same folder.")


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Silence transformers inside the block, and report any failure as one to load the model `name`."""
    try:
        with quietly():
            yield
    except Exception as error:  # the hub, safetensors and tokenizers share no base class
        raise EncoderError(f"The model {name} {_why_not_loaded(name, error)}.") from None


def _why_not_loaded(name: str, error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    cause = first_line[:MAX_CAUSE_CHARACTERS]
    path = Path(name)
    if path.exists():
        return f"cannot be loaded from that folder ({cause}). Name one that a transformer's save_pretrained wrote"
    # A hub name is "model" or "owner/model".
    if path.is_absolute() or name.startswith(".") or len(path.parts) > 2:
        return "does not exist. Check the path"
    known_cause = hub_failure(error)
    if known_cause:
        return f"cannot be loaded from the hub: {known_cause}"
    return f"is no folder here, and cannot be loaded from the hub ({cause}). Check its name, and the network"


@contextmanager
def quietly() -> Iterator[None]:
    """Stop transformers from drawing bars and printing a table of weights, as it does whenever it loads or saves."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    # The hub warns if HF_HUB_DISABLE_PROGRESS_BARS says the opposite of what is asked for.
    with warnings.catch_warnings(action="ignore"):
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            with warnings.catch_warnings(action="ignore"):
                logging.enable_progress_bar()
