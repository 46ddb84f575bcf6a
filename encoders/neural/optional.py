"""Loading a transformer as an encoder, from code that must also work where PyTorch is not installed."""

from sentsift.devices import Device, model_device, need_pytorch
from sentsift.encoders.protocol import Encoder
from sentsift.files import StrPath


def load_transformer(name: StrPath, device: Device) -> Encoder:
    """Load a sentence-transformers model by folder or hub name, or say what must be installed for that."""
    need_pytorch(f"The transformer {name}", "use a token table", "sentence_transformers")
    from sentsift.encoders.neural.sentence_model import SentenceModel

    return SentenceModel.load(str(name), model_device(device))
