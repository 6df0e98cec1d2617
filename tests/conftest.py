import os

import pytest
import torch
from hypothesis import settings

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)
os.environ["DVC_NO_ANALYTICS"] = "1"


@pytest.fixture(autouse=True)
def seeded_torch():
    torch.manual_seed(0)


@pytest.fixture
def float32(monkeypatch):
    """Compute as on a processor without bfloat16, where results can be compared tightly."""
    monkeypatch.setattr("calipers.networks.hardware.precision", lambda: torch.float32)
