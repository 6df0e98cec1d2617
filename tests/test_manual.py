"""The manual's commands run, its links lead somewhere, and its reference pages leave nothing out."""

import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from calipers.cli.main import main
from calipers.datasets.phantoms.brains import write_tumour_patient
from calipers.datasets.phantoms.tissue import write_tissue_patient
from calipers.models.output_folder import COLUMNS
from calipers.models.result import FILE_ENDINGS
from calipers.settings.base import Block
from calipers.settings.methods import Palette, Prominence, Recipe, Scale, Suppression

ROOT = Path(__file__).parents[1]
CARD = "src/calipers/shipped/nuclei/README.md"


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


@pytest.fixture
def users_folder(tmp_path, monkeypatch, archives):
    """Holds the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    for number in (1, 2, 3):
        write_tumour_patient(Path("data/brats"), number, 32, np.random.default_rng(number))
        write_tissue_patient(Path("tissue"), number, 64, np.random.default_rng(number))
    for name, pattern in (("images", "tissue/Slide*/*_1.png"), ("new_scans", "data/brats/**/*_flair.nii.gz")):
        Path(name).mkdir()
        for path in Path().glob(pattern):
            shutil.copy(path, name)
    for name in ("image.png", "scan.nii.gz"):
        shutil.copy(ROOT / "tests/stored" / name, name)
    shutil.copy("scan.nii.gz", "new_scans")
    Path("our_counts.csv").write_text("image,truth\n" + "".join(f"{path},3\n" for path in Path("images").iterdir()))
    shutil.copytree(ROOT / "tests/stored/format_2", "models")


@pytest.mark.parametrize("page", ["README.md", "docs/data.md", "docs/predicting.md"])
def test_a_pages_commands_and_programs_run(page, users_folder):
    """Stored models stand in for the pipeline, which is slow, and runs in tests/pipeline."""
    ran = 0
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text_of(page), re.DOTALL):
        if language == "python":
            exec(block, {})
        for program, *words in (shlex.split(line, comments=True) for line in block.splitlines() if language == "sh"):
            if program == "calipers":
                assert main(words) == 0, words
                ran += 1
            elif program == "cd":
                os.chdir(*words)
            elif program == "snakemake":
                shutil.copytree(ROOT / "tests/stored/format_2", "models")
    assert ran >= 3


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / CARD, *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, file, anchor))
    assert broken == []


def test_every_setting_and_every_output_is_listed():
    def keys(block):
        own = block.__module__.startswith("calipers.settings") and block not in (
            Recipe,
            Suppression,
            Prominence,
            Palette,
            Scale,
        )
        return set(block.model_fields if own else ()).union(*map(keys, block.__subclasses__()))

    listed = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", text_of("docs/settings.md")))))
    assert len(keys(Block)) > 50 and keys(Block) - listed == set()
    assert [name for name in (*COLUMNS, *FILE_ENDINGS) if name not in text_of("docs/outputs.md")] == []
