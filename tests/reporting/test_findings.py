"""What the verdict adds where an interval holds zero."""

import pandas as pd
import pytest

from dualsl.metrics.built_in import bleu
from dualsl.reporting.findings import Finding, outlook, sentence
from dualsl.reporting.gains import Gain
from dualsl.reporting.pairings import Pairing
from dualsl.reporting.results import Results
from dualsl.reporting.verdict import Comparison


@pytest.mark.parametrize(
    ("of_seeds", "of_examples", "expected"),
    [
        # 1.96 × 0.1. At 50 BLEU, a gain of up to 1 is small, so the others need a margin under 1.
        (0, 0.01, "no gain larger than 0.20 in BLEU."),
        (0, 1, "about 5 times the test examples."),  # 1.96 / √5, where √3 is not enough
        (1 / 3, 0, "about 8 seeds."),  # 2.36 / √8, where 2.57 / √6 is not
        (1 / 3, 1, "about 10 seeds and 10 times the test examples."),  # 2.06 × √(1/10 + 1/10)
    ],
)
def test_it_bounds_the_gain_or_says_what_would(of_seeds, of_examples, expected):
    gain = Gain(0, 3, of_seeds, of_examples, 0, 1)
    assert outlook(comparison(gain), gain).endswith(expected)


def comparison(gain):
    return Comparison("primal", bleu, "test", Pairing("dsl", "control"), pd.Series([50.0]), gain)


def test_arms_that_never_differ_get_no_bound():
    facts = {"label": "own data", "counts": {"test": 30}}
    about = {"name": "mine", "facts": facts, "paper_section": None}
    gain = Gain(0, 3, 0, 0, 0, 1)
    said = sentence(Finding(Results(about, "", None, None), "DSL", comparison(gain)), gain)
    assert "alike on all 30 test rows" in said and "no gain larger" not in said


def test_a_narrow_interval_gets_the_decimals_to_show_it():
    assert comparison(Gain(0.001, 3, 0, 0.0002**2, 0, 1)).interval == "[+0.0006, +0.0014]"


def test_a_table_gives_no_interval_for_arms_that_never_differ():
    assert comparison(Gain(0, 3, 0, 0, 0, 1)).gain_cells[1:] == ["–", "alike on every example"]
    assert comparison(Gain(0, 3, 0, 0.01, 0, 1)).gain_cells[1] == "[-0.20, +0.20]"
