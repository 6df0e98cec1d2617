"""A project's link to the code that its stages depend on."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def link_package(project: Path) -> None:
    """Point src/calipers at the installed package, so that one dvc.yaml serves the clone and every project.

    In the clone, that path is the source itself, and is left alone.
    """
    link = project / "src" / "calipers"
    if link.is_symlink() and link.resolve() != PACKAGE:
        link.unlink()
    if not link.exists():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(PACKAGE)
