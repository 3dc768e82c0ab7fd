"""Where a sentence encoder or an LSTM can run."""

import re

from tercet.errors import InputError, import_extra

CPU = "cpu"


def check_device(device: str, extra: str) -> None:
    """Say what is missing, if anything, before a device is given work."""
    if device == CPU:
        return
    if not (named := re.fullmatch(r"cuda(?::(0|[1-9][0-9]*))?", str(device))):
        raise InputError(f"There is no device {device!r}. Choose cpu, cuda, or cuda:N for GPU N.")
    purpose, fallback = f"The device {device}", "or use the device cpu."
    torch = import_extra("torch", extra, purpose)
    if torch.version.cuda is None:
        raise InputError(
            f"{purpose} needs an NVIDIA GPU and a CUDA build of PyTorch, and PyTorch "
            f"{torch.__version__} is not one. Install such a build, {fallback}"
        )
    if not torch.cuda.is_available():
        raise InputError(
            f"{purpose} needs an NVIDIA GPU, and PyTorch finds none. Check the driver with "
            f"nvidia-smi, and CUDA_VISIBLE_DEVICES, {fallback}"
        )
    if int(named[1] or 0) >= (count := torch.cuda.device_count()):
        raise InputError(f"There is no device {device}. The last GPU here is cuda:{count - 1}.")
