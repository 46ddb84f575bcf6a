"""From a folder or a hub name to an encoder of the right kind."""

import json
from pathlib import Path
from typing import Any

from sentsift.devices import Device, model_device, need_pytorch
from sentsift.encoders.folders import CONFIG, FORMAT, UNFINISHED
from sentsift.encoders.protocol import Encoder, Kind
from sentsift.encoders.static.table import TokenTable
from sentsift.errors import EncoderError, SentsiftError


def load_named(spec: str, device: Device = "auto") -> Encoder:
    path = Path(spec).expanduser()
    if (path / UNFINISHED).exists():
        raise EncoderError(f"The training in {path} has not finished. Run its command again to resume.")
    if path.is_file() or (not path.exists() and spec.startswith((".", "/", "~"))):
        fault = "is a file. For a VAMPIRE archive, run sentsift encoder import" if path.is_file() else "does not exist"
        raise EncoderError(f"The encoder {spec} {fault}. Name an encoder's folder, a hub model or a bank.")
    config = _json(path, spec, CONFIG)
    config = config if isinstance(config, dict) else {}
    if config.get("format") == FORMAT and path.exists():
        try:
            return load_saved(path, config["kind"], device)
        except SentsiftError:
            raise
        except Exception as error:  # safetensors and tokenizers share no base class
            raise EncoderError(f"The encoder {spec} is damaged ({error!r:.200}). Copy it again.") from None
    modular = not config and "Transformer'" in str(_json(path, spec, "modules.json"))
    if config.get("model_type", "model2vec") == "model2vec" and not modular:
        return TokenTable.from_pretrained(path)
    return _transformer(str(path) if path.exists() else spec, device)


def load_saved(folder: Path, kind: Kind, device: Device) -> Encoder:
    """Load what an encoder's `save` wrote."""
    if kind == "transformer":
        return _transformer(str(folder), device)
    if kind == "token-table":
        return TokenTable.load(folder)
    from sentsift.encoders.static.trigrams import TrigramTable
    from sentsift.encoders.vampire.encoder import Vampire

    if kind not in (TrigramTable.kind, Vampire.kind):
        raise EncoderError(f"{folder} is of a kind that is newer than this sentsift reads. Upgrade sentsift.")
    return Vampire.load(folder) if kind == Vampire.kind else TrigramTable.load(folder)


def _transformer(name: str, device: Device) -> Encoder:
    need_pytorch(f"The transformer {name}", "use a token table", "sentence_transformers")
    from sentsift.encoders.neural.sentence_model import SentenceModel

    return SentenceModel.load(name, model_device(device))


def _json(path: Path, spec: str, name: str) -> Any:
    """None if the file is not to be had. Loading the model as a table then says why."""
    from huggingface_hub import hf_hub_download

    try:
        return json.loads((path / name if path.exists() else Path(hf_hub_download(spec, name))).read_bytes())
    except Exception:  # the hub passes on the errors of its HTTP library
        return None
