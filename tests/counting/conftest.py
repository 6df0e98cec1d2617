import pytest

from calipers.settings.networks import ArmRow


@pytest.fixture
def arm_row():
    paper = {"coverage_weight": 30, "sharpness": 2, "count_weight": 1e-3, "confidences": [0.9], "sides": "both"}
    small = {
        "filters": 4,
        "corrects_count": True,
        "epochs": 2,
        "batch": 64,
        "learning_rate": 0.01,
        "schedule": "linear",
    }
    return lambda **changes: ArmRow(**paper | small | changes)
