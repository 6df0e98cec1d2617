import json
import math

import pandas as pd

from calipers.stages.common.tables import load_table, write_metrics, write_table


def test_names_come_back_as_they_were_and_are_no_formulas_on_disk(tmp_path):
    names = ["007", "NA", "=1+1", "'quoted", 'a,"b"']
    write_table(pd.DataFrame({"case": names, "value": -1.5}), tmp_path / "table.csv")
    assert "\n'=1+1,-1.5\n" in (tmp_path / "table.csv").read_text()
    assert load_table(tmp_path / "table.csv").to_dict("list") == {"case": names, "value": [-1.5] * 5}


def test_metrics_are_strict_json(tmp_path):
    write_metrics({"row": {"a": 1 / 3, "b": math.nan, "c": math.inf, "n": 123456}}, tmp_path / "metrics.json")
    assert json.loads((tmp_path / "metrics.json").read_text()) == {"row": {"a": 0.33333, "n": 123456}}
