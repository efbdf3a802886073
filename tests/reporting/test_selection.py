import pandas as pd

from dualsl.metrics.built_in import bleu, error, perplexity
from dualsl.reporting.selection import mark_selected, rank_arms

BLEU = {"primal": bleu, "dual": bleu}
LABELS = {"primal": error, "dual": perplexity}


def chosen(runs, headline):
    """`runs` are (λ, split, primal's value, dual's value); None is a run that diverged."""
    rows = []
    for scale, split, *values in runs:
        key = {"variant": "", "arm": "dsl" if scale else "control", "lambda_scale": scale}
        for (model, metric), value in zip(headline.items(), values, strict=True):
            metric = "diverged" if value is None else metric.name
            rows.append(
                key | {"split": split, "model": model, "metric": metric, "value": value or 1}
            )
    rows = pd.DataFrame(rows)
    return set(rows["lambda_scale"][mark_selected(rows, headline)])


def test_validation_decides_by_both_directions_and_never_test():
    valid = [(0, "valid", 40, 40), (1, "valid", 32, 30), (2, "valid", 31, 33)]
    assert chosen([*valid, (1, "test", 99, 99), (2, "test", 5, 5)], BLEU) == {0, 2}


def test_one_lambda_is_chosen_for_all_seeds():
    runs = [(1, "valid", 35, 35), (1, "valid", 20, 20), (2, "valid", 30, 30), (2, "valid", 30, 30)]
    assert chosen(runs, BLEU) == {2}


def test_the_lowest_error_wins_and_the_generator_breaks_a_tie():
    assert chosen([(1, "valid", 9, 60), (2, "valid", 9, 59), (3, "valid", 10, 5)], LABELS) == {2}


def test_a_lambda_that_diverged_on_any_seed_is_never_chosen():
    diverged = [(2, "valid", 50, 50), (2, "valid", None, None)]
    assert chosen([(1, "valid", 30, 30), *diverged], BLEU) == {1}
    assert chosen(diverged, BLEU) == set()


def test_predict_never_gets_the_placebo_and_each_model_has_its_own_best_arm():
    values = {"control": (10, 50), "plus": (9, 60), "placebo": (1, 1)}
    rows = pd.DataFrame(
        {"arm": arm, "model": model, "metric": metric.name, "value": value}
        for arm, own in values.items()
        for (model, metric), value in zip(LABELS.items(), own, strict=True)
    ).assign(variant="", split="valid", selected=True)
    assert [rank_arms(rows, LABELS, role)[0][1] for role in LABELS] == ["plus", "control"]
