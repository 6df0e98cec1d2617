"""Train one row of `arms` on its frozen backbone."""

import pandas as pd

from calipers.bundles.trained import Trained, load_trained, save_trained
from calipers.counting.arm_training import train_arm
from calipers.datasets.store import PlaneStore
from calipers.settings.tasks import CountingTask
from calipers.stages.common.compute import set_up
from calipers.stages.common.job import Job
from calipers.stages.common.tables import write_table


def run(job: Job) -> None:
    set_up(job.threads)
    assert isinstance(job.task, CountingTask)
    row = job.task.arms[job.row]
    backbone = load_trained(job.work / "networks" / row.backbone)
    train, validation = (PlaneStore(job.work / "planes" / part).open() for part in ("train", "validation"))
    arm, curves = train_arm(backbone.members[0], train, validation, row, job.task.augment.share, job.seed(row))
    design = backbone.design.model_copy(update={"arm": row})
    save_trained(Trained(design, backbone.members, arm), job.work / "networks" / job.row)
    write_table(pd.DataFrame(curves), job.result("plots", f"curves/{job.row}.csv"))
