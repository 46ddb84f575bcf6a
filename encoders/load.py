"""From a folder or a hub name to an encoder of the right kind."""

import json
from pathlib import Path
from typing import Any, TypeVar

from sentsift.devices import Device
from sentsift.encoders.folders import CONFIG, FORMAT, UNFINISHED
from sentsift.encoders.hub import hub_failure, is_busy
from sentsift.encoders.kinds import KINDS
from sentsift.encoders.neural.optional import load_transformer
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.static.table import TokenTable
from sentsift.errors import EncoderError, SentsiftError

Content = TypeVar("Content", dict[str, Any], list[Any])

MODULES = "modules.json"
"""Where a sentence-transformers model lists its layers."""
TABLE_MODULES = (".StaticEmbedding", ".Normalize")
DEFAULT_OWNER = "sentence-transformers"


def load_named(spec: str, device: Device = "auto") -> Encoder:
    """Load a folder that sentsift wrote, or a model2vec or sentence-transformers model by folder or hub name."""
    _check_path(Path(spec).expanduser(), spec)
    spec = full_name(spec)
    path = Path(spec).expanduser()
    config = _read_json(path, spec, CONFIG, dict)
    if config.get("format") == FORMAT and path.exists():
        try:
            return load_saved(path, config["kind"], device)
        except SentsiftError:
            raise
        except Exception as error:  # safetensors and tokenizers share no base class
            raise EncoderError(f"The encoder {spec} is damaged ({error!r:.200}). Copy it again.") from None
    if _is_token_table(config, path, spec):
        return _load_table(path)
    return load_transformer(path if path.exists() else spec, device)


def full_name(spec: str) -> str:
    """A hub name with its owner. As in sentence-transformers, that library's own models may be named without."""
    path = Path(spec).expanduser()
    if "/" in spec or path.exists() or _read_json(path, spec, CONFIG, dict):  # such as bert-base-uncased
        return spec
    owned = f"{DEFAULT_OWNER}/{spec}"
    return owned if _read_json(Path(owned), owned, MODULES, list) else spec


def load_saved(folder: Path, kind: str, device: Device) -> Encoder:
    """Load what the `save` of an encoder of this kind wrote."""
    if kind not in KINDS:
        raise EncoderError(f"{folder} is of a kind that is newer than this sentsift reads. Upgrade sentsift.")
    return KINDS[kind].load(folder, device)


def _check_path(path: Path, spec: str) -> None:
    """Refuse a path that holds no finished encoder. Whatever could be a hub name passes."""
    if (path / UNFINISHED).exists():
        raise EncoderError(f"The training in {path} has not finished. Run its command again to resume.")
    remedy = "Name an encoder's folder, a hub model or a bank."
    if path.is_file():
        raise EncoderError(
            f"The encoder {spec} is a file. For a VAMPIRE archive, run sentsift encoder import. {remedy}"
        )
    if not path.exists() and spec.startswith((".", "/", "~")):
        raise EncoderError(f"The encoder {spec} does not exist. {remedy}")


def _is_token_table(config: dict[str, Any], path: Path, spec: str) -> bool:
    """Whether a text's vector is just the mean of its tokens'. Any other model is left to sentence-transformers."""
    if config.get("model_type", "model2vec") != "model2vec":
        return False
    if config and not path.exists():  # model2vec published it, so the hub need not be asked again
        return True
    # A transformer may keep its config.json in a subfolder, and a table may be followed by other layers.
    modules = _read_json(path, spec, MODULES, list)
    if not modules:
        return True
    if not all(isinstance(module, dict) and str(module.get("type")).endswith(TABLE_MODULES) for module in modules):
        return False
    settings = _read_json(path, spec, "config_sentence_transformers.json", dict)
    prompts = settings.get("prompts") or {}
    return not any(prompts.values()) and not settings.get("truncate_dim")


def _load_table(path: Path) -> TokenTable:
    try:
        return TokenTable.from_pretrained(path)
    except EncoderError as error:
        cause = None if path.exists() else hub_failure(error)
        if cause is None:
            raise
        raise EncoderError(f"The encoder {path.as_posix()} cannot be loaded from the hub: {cause}.") from None


def _read_json(path: Path, spec: str, file_name: str, kind: type[Content]) -> Content:
    """Read a file of a model, from its folder or from the hub. `kind` is dict or list.

    If that fails, the result is empty. The model is then taken for a token table, whose loader reports the cause.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        file = path / file_name if path.exists() else Path(hf_hub_download(spec, file_name))
        content = json.loads(file.read_bytes())
    except Exception as error:  # the hub passes on the errors of its HTTP library
        # The hub's client has already tried several times. Only the cache may still know that there is no such file.
        if is_busy(error) and try_to_load_from_cache(spec, file_name) is None:
            raise EncoderError(f"The encoder {spec} cannot be loaded from the hub: {hub_failure(error)}.") from None
        return kind()
    return content if isinstance(content, kind) else kind()
