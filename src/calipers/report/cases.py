"""Measured cases as cards, the worst first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict

from calipers.report.page import render
from calipers.settings.base import Block

_TITLE = b"<title>calipers measurements</title>"


class CaseCard(Block):
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="constants")  # An interval may be open above

    case: str
    estimate: float
    lower: float
    upper: float
    unit: str
    confidence: float
    reason: str
    reliable: bool
    doubt: float
    previews: dict[str, str]
    truth: float | None = None


@dataclass(frozen=True)
class Cases:
    cards: list[CaseCard]
    total: int
    ceilings: dict[str, float]  # By unit: where the bars of the intervals end


def worst_first(cards: Sequence[CaseCard], most: int | None = None) -> Cases:
    """Those whose interval can't be relied on, then the other flagged ones, then the rest; each by its doubt."""
    ordered = sorted(cards, key=lambda card: (card.reliable, not card.reason, -card.doubt, card.case))[:most]
    ceilings: dict[str, float] = {}
    for card in ordered:
        values = filter(math.isfinite, (card.estimate, card.upper, card.truth or 0))
        ceilings[card.unit] = max(ceilings.get(card.unit, 1), *values)
    return Cases(ordered, len(cards), ceilings)


def write_cases_page(cards: Sequence[CaseCard], problems: Sequence[str], page: Path) -> None:
    render("measurements.html", page, cases=worst_first(cards), problems=problems)


def is_cases_page(page: Path) -> bool:
    with page.open("rb") as file:
        return _TITLE in file.read(1000)
