"""What the held-out cases chose for each method: work/<task>/calibration.json."""

from pydantic import TypeAdapter

from calipers.calibration.held_out import Calibration
from calipers.calibration.scaling import Scaling
from calipers.settings.base import Block
from calipers.settings.methods import Recipe
from calipers.stages.common.job import Job


class Fitted(Block):
    recipe: Recipe
    scalings: tuple[Scaling, ...]
    conformal: Calibration


_BY_METHOD = TypeAdapter(dict[str, Fitted])


def save_fitted(job: Job, fitted: dict[str, Fitted]) -> None:
    (job.work / "calibration.json").write_bytes(_BY_METHOD.dump_json(fitted, indent=2))


def load_fitted(job: Job) -> dict[str, Fitted]:
    return _BY_METHOD.validate_json((job.work / "calibration.json").read_bytes())
