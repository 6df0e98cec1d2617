"""Run every method on the test part."""

from calipers.stages.common.compute import set_up
from calipers.stages.common.fitted import load_fitted
from calipers.stages.common.job import Job
from calipers.stages.common.measuring import load_networks, measure, write_part
from calipers.stages.common.tables import load_part


def run(job: Job) -> None:
    set_up(job.threads)
    recipes = {name: fitted.recipe for name, fitted in load_fitted(job).items()}
    write_part(job, "test", measure(job, load_part(job, "test"), load_networks(job), recipes))
