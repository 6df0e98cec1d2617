"""Run a stage's folds side by side. On a CPU, jobs of one thread each get through more than one job with them all."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import active_children, get_context, parent_process

import torch

from calipers.errors import InputError
from calipers.networks.hardware import device
from calipers.stages.common.compute import set_up
from calipers.stages.common.job import Job, start_logging


def run_all[Part, Outcome](job: Job, work: Callable[[Part], Outcome], parts: Sequence[Part]) -> list[Outcome]:
    workers = min(job.threads, len(parts)) if device().type == "cpu" else 1
    if workers <= 1:
        try:
            return [work(part) for part in parts]
        except torch.OutOfMemoryError:
            raise InputError(
                f"params.yaml: {job.name} {job.row} doesn't fit in the GPU's memory; lower its batch, crop or filters"
            ) from None
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (job.threads // workers,))
    try:
        label = f"{job.name} {job.row}".strip()
        futures = [
            pool.submit(_work, work, part, f"{label} [{number}/{len(parts)}]") for number, part in enumerate(parts, 1)
        ]
        for future in as_completed(futures):
            future.result()  # The first failure ends them all
        return [pickle.loads(future.result()) for future in futures]
    finally:
        for worker in active_children():
            worker.terminate()
        pool.shutdown(cancel_futures=True)


def _start_worker(threads: int) -> None:
    def end_with_parent() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends it
    set_up(threads)


def _work[Part, Outcome](work: Callable[[Part], Outcome], part: Part, label: str) -> bytes:
    """Pickled here, since multiprocessing would pass tensors through shared memory, which containers limit."""
    start_logging(label)
    return pickle.dumps(work(part))
