"""The built-in metrics other than BLEU, against published or hand-worked values."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics.chrf import CHRF

from dualsl.data.columns import Arrays
from dualsl.data.dataset import Split
from dualsl.data.sides import Side
from dualsl.metrics import built_in
from support import CPU


def measured(metric, answers, *reference_sets, **facts):
    texts = list(zip(*reference_sets, strict=True))
    return value_of(metric, answers, Side("y", Path(), facts), np.zeros(len(answers)), texts)


def value_of(metric, answers, side, values, texts=()):
    column = Arrays(values, CPU)
    split = Split("test", column, column, references=lambda side: texts)
    outputs = SimpleNamespace(answers=answers, predictions=answers, split=split, target=side)
    return metric.summarise(metric.measure(outputs))


def test_chrf_gives_the_figure_in_sacrebleus_readme():
    answers = ["The dog bit the man.", "It wasn't surprising.", "The man had just bitten him."]
    first = ["The dog bit the man.", "It was not unexpected.", "The man bit him first."]
    second = ["The dog had bit the man.", "No one was surprised.", "The man had bitten the dog."]
    assert round(measured(built_in.chrf, answers, first, second), 2) == 59.73


@given(st.lists(st.tuples(st.text("ab 語", max_size=9), st.text("ab語", min_size=1)), min_size=1))
def test_chrf_equals_sacrebleus_on_short_texts(pairs):
    answers, references = map(list, zip(*pairs, strict=True))
    found = measured(built_in.chrf, answers, references)
    assert found == pytest.approx(CHRF().corpus_score(answers, [references]).score)


def test_error_rates_count_edits_over_the_references_length():
    assert measured(built_in.cer, ["kitten"], ["sitting"]) == pytest.approx(300 / 7)
    # The example of Hugging Face's `evaluate`, whose WER is 0.5 and whose CER is 0.3415.
    answers = ["this is the prediction", "there is an other sample"]
    references = ["this is the reference", "there is another one"]
    assert measured(built_in.wer, answers, references) == 50
    assert round(measured(built_in.cer, answers, references), 2) == 34.15
    assert measured(built_in.wer, ["a b"], ["x y z"], ["a b c d"]) == 50


def test_exact_match_takes_any_reference_and_ignores_case_only_where_bleu_does():
    texts = ["a", "b", "c", "d e"], ["a", "x", "C", "d  e"], ["x", "b", "x", "x"]
    assert measured(built_in.exact_match, *texts) == 50
    assert measured(built_in.exact_match, ["a", " b"], ["    a", "b"]) == 100
    facts = {"languages": {"y": "en"}, "units": "words", "lowercase": True, "ignore_case": []}
    assert measured(built_in.exact_match, *texts, **facts) == 75


def test_item_f1_pools_items_in_any_order():
    answers = ["food[Thai],name[Zizzi], name[Zizzi]", "near[Paris, Texas]", ""]
    references = ["name[Zizzi], food[Thai]", "near[Paris, France]", "area[riverside]"]
    precision, recall = 2 / 4, 2 / 4
    expected = 200 * precision * recall / (precision + recall)
    assert measured(built_in.item_f1, answers, references) == expected


def test_macro_f1_gives_the_figure_in_scikit_learns_manual():
    side = Side("y", Path(), {"classes": [*"012", "never seen"]})
    labels = np.array([0, 1, 2, 0, 1, 2])
    assert round(value_of(built_in.macro_f1, [*"021001"], side, labels), 2) == 26.67
