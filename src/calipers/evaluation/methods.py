"""A task's methods, ready to be run over labelled cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calipers.bundles.trained import Trained
from calipers.counting.counter import Counter
from calipers.datasets.cases import Case
from calipers.evaluation.counts import measure_cells, measure_lesions
from calipers.evaluation.items import Measured
from calipers.evaluation.tumour import measure_tumour
from calipers.networks.sampling import Draw
from calipers.settings.methods import Recipe
from calipers.settings.tasks import TaskName


@dataclass(frozen=True)
class Methods:
    task: TaskName
    networks: Mapping[str, Trained]
    recipes: Mapping[str, Recipe]
    pictured: str = ""  # The method whose cases get pictures

    def measure(self, case: Case, slices: np.ndarray | None = None) -> Measured:
        if self.task == "tumour":
            return measure_tumour(case, self._draws, next(iter(self.recipes.values())), self.pictured, slices)
        return (measure_cells if self.task == "cells" else measure_lesions)(case, self._counters, self.pictured)

    @cached_property
    def _draws(self) -> dict[str, list[Draw]]:
        return {name: self.networks[name].draws(recipe) for name, recipe in self.recipes.items()}

    @cached_property
    def _counters(self) -> dict[str, Counter]:
        return {name: Counter(self.networks[name], recipe) for name, recipe in self.recipes.items()}
