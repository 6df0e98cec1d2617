"""One self-contained HTML page from sections of text, tables and figures."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader

from calipers.atomic import replacing
from calipers.report.tables import Table, percent

if TYPE_CHECKING:  # `predict` writes a page too, and shouldn't wait for matplotlib
    from matplotlib.figure import Figure

    from calipers.report.cases import Cases


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Quotation:
    """Text to be copied."""

    caption: str
    quoted: str


type Part = str | Table | Picture | Quotation | Cases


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

    render("pipeline.html", page, sections=sections, embed=embed)


def render(template: str, page: Path, **values: Any) -> None:
    environment = Environment(loader=PackageLoader("calipers.report"), autoescape=True, trim_blocks=True)
    environment.filters["percent"] = percent
    with replacing(page) as partial:
        environment.get_template(template).stream(**values).dump(str(partial), "utf-8", "replace")
