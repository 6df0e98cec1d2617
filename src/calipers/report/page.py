"""One self-contained HTML page from sections of text, tables and figures."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from calipers.report.tables import Table


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    figure: Figure


Part = str | Table | Picture


@dataclass(frozen=True)
class Section:
    title: str
    warnings: Sequence[str]
    parts: Sequence[Part]


def write_page(sections: Sequence[Section], page: Path, figures: Path) -> None:
    """Each picture is also saved in `figures`, for use in a paper."""
    figures.mkdir(parents=True, exist_ok=True)

    def embed(picture: Picture) -> str:
        path = figures / f"{picture.name}.png"
        picture.figure.savefig(path, dpi=100)
        return base64.b64encode(path.read_bytes()).decode()

    environment = Environment(loader=PackageLoader("calipers.report", ""), autoescape=True)
    page.write_text(environment.get_template("page.html").render(sections=sections, embed=embed), encoding="utf-8")
