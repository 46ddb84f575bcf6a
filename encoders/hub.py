"""Why the Hugging Face hub gave no model. Its client reports a busy hub as a missing network, so the status decides."""

import errno

from sentsift.corpus.io.http_status import status_behind

_DISK_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS}


def is_busy(error: Exception) -> bool:
    """Whether the hub refused for a reason that will pass, and that has nothing to do with the model."""
    status = status_behind(error)
    return status is not None and (status == 429 or status >= 500)


def hub_failure(error: Exception) -> str | None:
    """The cause and the remedy, with no full stop at the end. None unless the hub or its cache is known to be at fault.

    A 401 is what the hub answers to a wrong name too, so it is left to the caller like a 404.
    """
    from huggingface_hub import constants

    status = status_behind(error)
    if status == 429:
        return "the hub answered 429, too many requests. Wait some minutes, or set HF_TOKEN for a higher limit"
    if is_busy(error):
        return f"the hub answered {status}, a failure of its own. Run the same command later"
    if status in (403, 407):
        return f"the hub or a proxy answered {status}, a refusal. Check HF_TOKEN, the model's terms and the proxy"
    if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
        return f"{constants.HF_HUB_CACHE} cannot be written ({error.strerror}). Mend that, or set HF_HOME"
    if constants.HF_HUB_OFFLINE:
        return "it is not in the hub's cache, and HF_HUB_OFFLINE is set. Unset that"
    return None
