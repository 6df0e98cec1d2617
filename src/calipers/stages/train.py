"""Train one row of `networks`."""

import pandas as pd

from calipers.bundles.trained import Design, Trained, save_trained
from calipers.datasets.store import PlaneStore
from calipers.stages.common.compute import set_up
from calipers.stages.common.job import Job
from calipers.stages.common.tables import write_table
from calipers.training.unet import train_unet

# Members of an ensemble stay clear of the seeds that a user would try.
_MEMBER_SEED_STEP = 1000


def run(job: Job) -> None:
    set_up(job.threads)
    row = job.task.networks[job.row]
    train, validation = (PlaneStore(job.work / "planes" / part).open() for part in ("train", "validation"))
    members, curves = [], []
    for member in range(row.members):
        network, curve = train_unet(
            train, validation, row, job.task.augment.share, job.seed(row) + member * _MEMBER_SEED_STEP
        )
        members.append(network)
        curves.append(pd.DataFrame(curve).assign(member=member))
    save_trained(Trained(Design(channels=members[0].channels, unet=row), members), job.work / "networks" / job.row)
    write_table(pd.concat(curves), job.result("plots", f"curves/{job.row}.csv"))
