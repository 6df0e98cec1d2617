"""Where networks run, and in which precision."""

import ctypes
import platform

import numpy as np
import torch
from torch import Tensor, nn

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def precision() -> torch.dtype:
    """bfloat16 where the hardware has instructions for it. Emulating it is slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def autocast() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=precision() == torch.bfloat16)


def place[AnyModule: nn.Module](module: AnyModule) -> AnyModule:
    """Move a module to the device, channels last."""
    return module.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def to_device(values: np.ndarray | Tensor) -> Tensor:
    """From pinned memory, so that the host need not wait for a GPU to finish the steps before."""
    tensor = torch.as_tensor(values)
    return tensor if device().type == "cpu" else tensor.pin_memory().to(device(), non_blocking=True)


def keep_freed_memory() -> None:
    """Left alone, glibc hands each large tensor back, and a quarter of a step goes on page faults.

    This changes the whole process, so the stages and the command call it, and the API doesn't.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
