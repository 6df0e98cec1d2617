"""Set a stage's process up for torch."""

import ctypes
import logging
import platform

import torch

from calipers.networks.hardware import device, precision

log = logging.getLogger(__name__)
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def set_up(threads: int) -> None:
    torch.set_num_threads(threads)
    if platform.libc_ver()[0] == "glibc":
        # Left alone, glibc hands each large tensor back, and a quarter of a step goes on page faults.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
    log.info("on %s in %s, with %d threads", device(), precision(), threads)
