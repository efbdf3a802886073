import csv

import pandas as pd

from dualsl.metrics.built_in import bleu, error
from dualsl.reporting.comparisons import gain
from dualsl.reporting.table import Number, Table


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    rows = [["=1+1", Number(-0.5, style="+.2f")], ["50% & $x_1 a|b <script>", Number(2, 0.25)]]
    Table("t", "Title", ["Text", "Δ"], rows).write(tmp_path)
    with (tmp_path / "t.csv").open(encoding="utf-8") as file:
        assert list(csv.reader(file))[1:] == [["'=1+1", "-0.50"], [rows[1][0], "2.00"]]
    assert r"50% \& \$x\_1 a\|b \<script\> | 2.00 ± 0.25" in (tmp_path / "t.md").read_text("utf-8")
    expected = r"50\% \& \$x\_1 a\textbar{}b \textless{}script\textgreater{} & 2.00 $\pm$ 0.25 \\"
    assert expected in (tmp_path / "t.tex").read_text("utf-8")


def test_a_gain_is_paired_by_seed_and_positive_when_better():
    ours, theirs = pd.Series({1: 9.0, 2: 19.0}), pd.Series({2: 22.0, 1: 10.0})
    assert str(gain(error, ours, theirs)) == "+2.00 ± 1.41"
    assert str(gain(bleu, ours, theirs)) == "-2.00 ± 1.41"
    assert str(gain(error, ours, ours)) == "+0.00 ± 0.00"
