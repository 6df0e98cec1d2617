"""Find a scan's MRI sequences: by BraTS's file names, or by the dataset.json of the Decathlon and nnU-Net."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from calipers.errors import InputError
from calipers.imaging.files import case_name
from calipers.imaging.scans import Scan, read_scan, require_same_grid
from calipers.settings.data import SequenceName

# Each sequence's name in BraTS up to 2021, in BraTS from 2023, and then in other collections.
NAMES: dict[SequenceName, tuple[str, ...]] = {
    "flair": ("flair", "t2f", "t2flair"),
    "t1": ("t1", "t1n", "t1w"),
    "t1ce": ("t1ce", "t1c", "t1gd"),
    "t2": ("t2", "t2w"),
}
NUMBERED = re.compile(r"(.+)_(\d{4})")


def is_described(path: Path) -> bool:
    """Whether the file is an image of a Decathlon or an nnU-Net data set."""
    return path.parent.name in ("imagesTr", "imagesTs") and (path.parents[1] / "dataset.json").is_file()


def channel_of(path: Path, sequence: SequenceName) -> int:
    """Where dataset.json puts a sequence. A lone channel with no sequence's name is taken to be it."""
    description = path.parents[1] / "dataset.json"
    try:
        values = json.loads(description.read_bytes())
        listed = values.get("channel_names") or values["modality"]
        channels = {re.sub(r"[\W_]", "", name.lower()): int(number) for number, name in listed.items()}
    except (ValueError, KeyError, AttributeError) as error:
        raise InputError(f"{description}: doesn't list the channels ({error}); add 'channel_names'") from None
    found = [number for name, number in channels.items() if name in NAMES[sequence]]
    if not found and (len(channels) > 1 or any(name in names for name in channels for names in NAMES.values())):
        raise InputError(f"{description}: lists no {sequence} channel; name it there, or choose other sequences")
    return found[0] if found else 0


def sequence_files(first: Path, sequences: Sequence[SequenceName]) -> list[Path]:
    """The file of each sequence, given that of the first. A 4D file stands for them all."""
    return [first, *(_sibling(first, sequences[0], wanted) for wanted in sequences[1:])]


def _sibling(first: Path, given: SequenceName, wanted: SequenceName) -> Path:
    name = case_name(first)
    if is_described(first.absolute()):
        numbered = NUMBERED.fullmatch(name)
        stems = [f"{numbered[1]}_{channel_of(first.absolute(), wanted):04}" if numbered else name]
    elif named := re.fullmatch(rf"(.*[_-]|)(?:{'|'.join(NAMES[given])})", name, re.IGNORECASE):
        stems = [named[1] + spelt for other in NAMES[wanted] for spelt in (other, other.upper())]
    else:
        raise InputError(
            f"{first}: its other sequences can't be found; give <id>_{given}, with <id>_{wanted} beside it"
        )
    paths = [first.with_name(stem + first.name[len(name) :]) for stem in stems]
    for path in paths:
        if path.is_file():
            return path
    raise InputError(f"{first}: has no {wanted} sequence beside it; add {paths[0].name}")


def read_sequences(first: Path, sequences: Sequence[SequenceName]) -> Scan:
    stacked = is_described(first.absolute()) and not NUMBERED.fullmatch(case_name(first))
    return join_sequences(
        [
            read_scan(path, channel_of(path.absolute(), sequence) if stacked else None)
            for path, sequence in zip(sequence_files(first, sequences), sequences, strict=True)
        ]
    )


def join_sequences(scans: Sequence[Scan]) -> Scan:
    for other in scans[1:]:
        require_same_grid(other, scans[0])
    return replace(scans[0], companions=tuple(scans[1:]))
