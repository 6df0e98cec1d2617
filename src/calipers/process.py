"""Run a command or a stage as a whole process, which starts and ends quickly.

Importing torch makes many objects that all live to the end. Searching them for garbage, and freeing them one by
one at the exit, would take half the time of a small job.
"""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import NoReturn

from calipers.errors import exit_status


def let_idle_threads_sleep() -> None:
    """Call it before torch is imported. On a busy machine, a spinning thread keeps a core from the one it waits for."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def run_process(module: str, run: Callable[[], int | None]) -> NoReturn:
    """Import `module`, which `run` needs. Exit handlers still run, but `run` must close the files that it writes."""
    status = 1  # Python's own, after a traceback

    @atexit.register  # Before the libraries register theirs, and so called after them
    def leave() -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)

    def import_and_run() -> int | None:
        gc.disable()
        import_module(module)
        gc.freeze()
        gc.enable()
        return run()

    status = exit_status(import_and_run)
    sys.exit(status)
