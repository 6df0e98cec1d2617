"""Train one row of `networks`, and its folds."""

from itertools import groupby

import pandas as pd

from calipers.bundles.trained import Design, Trained, save_trained
from calipers.networks.unet import UNet
from calipers.stages.common.compute import set_up
from calipers.stages.common.job import Job
from calipers.stages.common.tables import write_table
from calipers.stages.common.trainings import Training, plan
from calipers.stages.common.workers import run_all
from calipers.training.jitter import JITTERS
from calipers.training.unet import train_unet


def run(job: Job) -> None:
    set_up(job.threads)
    row = job.task.networks[job.row]
    trainings = plan(job, row.members)
    outcomes = run_all(job, _train, trainings)
    if job.part is not None:
        return
    networks, curves = zip(*outcomes, strict=True)
    design = Design(channels=networks[0].channels, unet=row)
    for fold, own in groupby(zip(trainings, networks, strict=True), key=lambda pair: pair[0].fold):
        save_trained(Trained(design, [network for _, network in own]), job.network(job.row, fold))
    if job.task.split.ensemble:
        pooled = design.model_copy(update={"folds": len(networks) // row.members})
        save_trained(Trained(pooled, list(networks)), job.network(job.row))
    shown = curves if job.task.split.ensemble else curves[: row.members]
    table = pd.concat(pd.DataFrame(curve).assign(member=member) for member, curve in enumerate(shown))
    write_table(table, job.result("plots", f"curves/{job.row}.csv"))


def _train(training: Training) -> tuple[UNet, list[dict[str, float]]]:
    job = training.job
    return train_unet(
        training.train.open(),
        training.watched.open(),
        job.task.networks[job.row],
        job.task.augment.share,
        training.seed,
        JITTERS[job.name],
        training.checkpoint(),
    )
