"""No damage to a file ends in a traceback, or in a number that isn't one."""

from io import BytesIO

import numpy as np
import pytest

FORMATS = {"png": "PNG", "jpg": "JPEG", "bmp": "BMP", "tif": "TIFF"}


def damaged_copies(content, header, count):
    """Cut short, or with bytes changed in the first `header`."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        copy = np.frombuffer(content, np.uint8).copy()
        copy[rng.integers(header, size=3)] = rng.integers(256, size=3)
        yield copy[: rng.integers(len(copy)) if rng.random() < 0.2 else None].tobytes()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("ending", ["nii", *FORMATS])
def test_each_damaged_file_gets_a_row_or_one_line(phantom, command, tmp_path, monkeypatch, ending, count=20):
    # A damaged header may declare a size that is allowed, and slow.
    monkeypatch.setattr("calipers.imaging.micrographs.MOST_PIXELS", 100_000)
    if ending == "nii":
        content, header = phantom[0].to_bytes(), 352
    else:
        phantom[2].save(buffer := BytesIO(), FORMATS[ending])
        content, header = buffer.getvalue(), 140
    (tmp_path / "in").mkdir()
    for number, copy in enumerate(damaged_copies(content, header, count)):
        (tmp_path / "in" / f"{number}.{ending}").write_bytes(copy)
    assert command.predict("tumour" if ending == "nii" else "cells", tmp_path / "in") == 1
    assert len(command.table) + sum(line.startswith("error: ") for line in command.errors) == count
    assert np.isfinite(command.table[["estimate", "lower", "upper"]].to_numpy(float)).all()
