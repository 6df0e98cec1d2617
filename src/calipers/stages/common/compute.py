"""Set a stage's process up for torch."""

import logging

import torch

from calipers.networks.hardware import device, keep_freed_memory, precision

log = logging.getLogger(__name__)


def set_up(threads: int) -> None:
    torch.set_num_threads(threads)
    keep_freed_memory()
    log.info("on %s in %s, with %d threads", device(), precision(), threads)
