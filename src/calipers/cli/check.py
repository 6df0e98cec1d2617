"""`calipers check`."""

import argparse
import os

from calipers.datasets.cases import list_cases
from calipers.datasets.checking import check_cases, require_usable
from calipers.errors import complain

# Each thread holds a case in memory.
_MOST_THREADS = 4


def run(arguments: argparse.Namespace) -> int:
    listing = list_cases(arguments.data, arguments.task, arguments.sequences)
    checked = check_cases(listing, arguments.task, min(os.cpu_count() or 1, _MOST_THREADS), require_usable)
    print("\n".join(checked.summary), flush=True)
    for problem in checked.problems:
        complain(problem)
    print(f"Problems: {len(checked.problems) or 'none'}")
    return 1 if checked.problems else 0
