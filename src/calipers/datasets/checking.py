"""Read every case of a data set, and gather what it holds and every problem. `check` and the pipeline share this."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from calipers.datasets.cases import Case, Listing
from calipers.datasets.labelled import read_cell_case, read_lesion_case, read_scan_case
from calipers.errors import InputError
from calipers.imaging.files import digest
from calipers.imaging.instances import IGNORED, are_dots, count_labels
from calipers.imaging.intensity import standardise
from calipers.imaging.scans import Scan
from calipers.settings.tasks import TaskName

_KINDS_SHOWN = 6


@dataclass(frozen=True)
class Labelled:
    case: Case
    image: Scan | np.ndarray
    labels: np.ndarray
    digest: str


@dataclass(frozen=True)
class Checked[Outcome]:
    outcomes: list[Outcome]
    summary: list[str]
    problems: list[str]


def require_usable(labelled: Labelled) -> None:
    """The faults that show only once a scan is prepared."""
    if isinstance(labelled.image, Scan):
        for scan in (labelled.image, *labelled.image.companions):
            standardise(scan)


def check_cases[Outcome](
    listing: Listing, task: TaskName, threads: int, use: Callable[[Labelled], Outcome], finds_levels: bool = False
) -> Checked[Outcome]:
    """Each case is handed to `use`, and then dropped from memory."""

    def check(case: Case) -> tuple[dict[str, str], str, Outcome] | str:
        try:
            labelled = _read(case, task, finds_levels)
            return _facts(labelled), labelled.digest, use(labelled)
        except InputError as error:
            return str(error)

    with ThreadPoolExecutor(threads) as pool:
        results = list(pool.map(check, listing.cases))
    read = {case.name: found for case, found in zip(listing.cases, results, strict=True) if not isinstance(found, str)}
    summary = [
        f"Layout: {', '.join(sorted(listing.layouts)) or 'a CSV'}",
        f"Cases: {len(listing.cases)}, in {len({case.group for case in listing.cases})} groups",
    ]
    facts: dict[str, list[str]] = defaultdict(list)
    copies: dict[str, list[str]] = defaultdict(list)
    for name, (own, image_digest, _) in read.items():
        copies[image_digest].append(name)
        for key, value in own.items():
            facts[key].append(value)
    summary += [f"{key}: {_tally(values)}" for key, values in facts.items()]
    summary += [f"One image, kept in one split: {' and '.join(names)}" for names in copies.values() if len(names) > 1]
    problems = listing.problems + [found for found in results if isinstance(found, str)]
    return Checked([outcome for *_, outcome in read.values()], summary, problems)


def _read(case: Case, task: TaskName, finds_levels: bool) -> Labelled:
    if task == "cells":
        image, labels = read_cell_case(case, finds_levels)
        return Labelled(case, image, labels, digest(image))
    scan, labels = (read_scan_case if task == "tumour" else read_lesion_case)(case)
    return Labelled(case, scan, labels, digest(scan.voxels))


def _facts(labelled: Labelled) -> dict[str, str]:
    image, labels = labelled.image, labelled.labels
    facts = {"Sites": labelled.case.site, "Size": " x ".join(map(str, labels.shape[::-1]))}
    if isinstance(image, Scan):
        values = ("ignored" if value == IGNORED else str(value) for value in np.unique(labels[labels != 0]))
        facts["Spacing, mm"] = " x ".join(f"{side:.3g}" for side in image.spacing_mm[::-1])
        facts["Labels"] = "{" + ", ".join(values) + "}"
        facts["Doubtful geometry"] = image.geometry_doubt and f"{labelled.case.name}: {image.geometry_doubt}"
    else:
        facts["Colour"] = "grey" if (image == image[0]).all() else "colour"
        facts["Labels"] = "dots" if are_dots(labels) else "outlines" if labels.any() else "no objects"
        power = 10 ** (len(str(count_labels(labels))) - 1)
        facts["Objects in an image"] = f"{power * (power > 1)} to {10 * power - 1}"
    return {key: value for key, value in facts.items() if value}


def _tally(values: Iterable[str]) -> str:
    kinds = Counter(values).most_common()
    shown = "; ".join(f"{value} ({count})" for value, count in kinds[:_KINDS_SHOWN])
    return shown + (f"; and {len(kinds) - _KINDS_SHOWN} more" if len(kinds) > _KINDS_SHOWN else "")
