"""`calipers predict`."""

import argparse
import sys

from tqdm import tqdm

from calipers.errors import InputError, complain
from calipers.models.batch import Batch
from calipers.models.model import Model
from calipers.networks.hardware import keep_freed_memory
from calipers.report.cases import CaseCard
from calipers.report.tables import percent


def run(arguments: argparse.Namespace) -> int:
    keep_freed_memory()
    batch = Batch(Model.load(arguments.model), arguments.out, arguments.confidence, arguments.missed_share)
    batch.run(arguments.inputs, _tell)
    if batch.cards:
        flagged = sum(bool(card.reason) for card in batch.cards)
        print(f"{len(batch.cards)} measured, {flagged} to review. See {batch.out.table} and {batch.out.report}")
    return 1 if batch.problems else 0


def _tell(news: CaseCard | InputError, done_before: bool) -> None:
    with tqdm.external_write_mode(sys.stderr):
        if isinstance(news, InputError):
            complain(news)
            return
        interval = f"{percent(news.confidence)} interval {news.lower:.1f} to {news.upper:.1f}"
        notes = " - review" * bool(news.reason) + " - done before" * done_before
        print(f"{news.case}: {news.estimate:.1f} {news.unit} ({interval}){notes}", flush=True)
