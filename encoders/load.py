"""From a folder or a hub name to an encoder of the right kind."""

import json
from pathlib import Path
from typing import Any

from sentsift.devices import Device
from sentsift.encoders.folders import CONFIG, FORMAT, UNFINISHED
from sentsift.encoders.kinds import KINDS
from sentsift.encoders.neural.optional import load_transformer
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.static.table import TokenTable
from sentsift.errors import EncoderError, SentsiftError


def load_named(spec: str, device: Device = "auto") -> Encoder:
    """Load a folder that sentsift wrote, or a model2vec or sentence-transformers model by folder or hub name."""
    path = Path(spec).expanduser()
    _check_path(path, spec)
    config = _read_json(path, spec, CONFIG)
    if not isinstance(config, dict):
        config = {}
    if config.get("format") == FORMAT and path.exists():
        try:
            return load_saved(path, config["kind"], device)
        except SentsiftError:
            raise
        except Exception as error:  # safetensors and tokenizers share no base class
            raise EncoderError(f"The encoder {spec} is damaged ({error!r:.200}). Copy it again.") from None
    if _is_transformer(config, path, spec):
        return load_transformer(path if path.exists() else spec, device)
    return TokenTable.from_pretrained(path)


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


def _is_transformer(config: dict[str, Any], path: Path, spec: str) -> bool:
    """Tell a transformer from a token table."""
    if config:
        return bool(config.get("model_type", "model2vec") != "model2vec")
    # Some sentence-transformers models keep their config.json in a subfolder, and list their parts in modules.json.
    return "Transformer'" in str(_read_json(path, spec, "modules.json"))


def _read_json(path: Path, spec: str, file_name: str) -> Any:
    """Read a file of a model, from its folder or from the hub.

    Returns None if that fails. The model is then taken for a token table, whose loader reports the cause.
    """
    from huggingface_hub import hf_hub_download

    try:
        file = path / file_name if path.exists() else Path(hf_hub_download(spec, file_name))
        return json.loads(file.read_bytes())
    except Exception:  # the hub passes on the errors of its HTTP library
        return None
