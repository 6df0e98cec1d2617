"""The one exception that is the user's to fix, and how a command ends on it."""

import os
import sys
from collections.abc import Callable


class InputError(Exception):
    """A file or setting that calipers can't use. The message names it, the cause and the remedy."""


def complain(problem: object) -> None:
    print(f"error: {problem}", file=sys.stderr)


def exit_status(run: Callable[[], int | None]) -> int:
    """What is no fault of the program's ends in one message, and no traceback."""
    try:
        status = run() or 0
        sys.stdout.flush()
        return status
    except InputError as error:
        complain(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at the exit would fail again
        complain("the output was closed early, as by `head`; run it again without that, to go on from here")
    except OSError as error:
        complain(f"{error}; check the path, its permissions and the free space")
    except KeyboardInterrupt:
        print("Interrupted. Run it again to go on from here.", file=sys.stderr)
        return 130
    return 1
