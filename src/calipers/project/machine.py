"""The kind of machine that `calipers init` plans for. Asking torch costs a second or two, so that comes last."""

import os
import shutil
from importlib import import_module
from typing import Literal

Machine = Literal["gpu", "cpu", "slow cpu"]
# With fewer, the four folds of a scan task can't all train at once.
_ENOUGH_CORES = 4


def this_machine() -> Machine:
    # A listed GPU is no use to a build of torch without CUDA.
    if shutil.which("nvidia-smi") and import_module("torch").cuda.is_available():
        return "gpu"
    if (os.process_cpu_count() or 1) >= _ENOUGH_CORES:
        return "cpu"
    import torch

    from calipers.networks import hardware

    return "cpu" if hardware.precision() == torch.bfloat16 else "slow cpu"
