"""Three seeds with every arm of the verdict, from data to the report's first lines."""

import contextlib
import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from scipy.stats import sem

import dualsl
from dualsl.data.documents.generated import generate, log_likelihoods
from dualsl.data.documents.tokens import tokenise
from dualsl.files import read_json, read_lines
from dualsl.tasks.stages import merge
from support import FEW_STEPS, TINY, read_metrics, run_in_process

pytestmark = pytest.mark.xdist_group("verdict")

SETTINGS = {
    "data": {"generated": {"train": 600, "valid": 100, "test": 200}},
    "evaluation": {"samples": 2},
    "sweep": "auto",
    "extras": ["placebo", "plus"],
    **dict.fromkeys(["primal", "dsl", "plus", "judge"], FEW_STEPS),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("verdict")):
        run_in_process(experiments=["sentiment"], seeds=[1, 2, 3], sentiment=SETTINGS)
    return folder / "results/quick"


@pytest.fixture(scope="module")
def metrics(results):
    return read_metrics(results.parents[1])


def mistakes(results, arm, ending="txt"):
    """[seeds, examples], in per cent."""
    labels = np.array(["neg", "pos"])[np.load(results / "work/sentiment/prepare/data/test.y.npy")]
    paths = sorted(results.glob(f"predictions/sentiment/{arm}-seed?-primal-test.{ending}"))
    return 100.0 * (np.array([read_lines(path) for path in paths]) != labels)


def test_the_report_opens_with_a_sentence_for_each_model(results):
    page = (results / "report.html").read_text("utf-8")
    opening = re.findall("<li>(.*)</li>", page[: page.index("<h2")])
    assert [line.split()[0] for line in opening] == ["Classifier"] * 2 + ["Generator"] * 2
    verdict = r"data: (DSL|the plus recipe) (helps|hurts|has no detectable effect)\. "
    verdict += r"(Its .*95% interval|It and .* alike on all 200 test rows)"
    assert all(re.search(verdict, line) for line in opening)
    assert "than that of ensemble_control (95% interval" in opening[1]
    assert opening == list(map(html.escape, read_lines(results / "verdict.txt")))


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("plus", ["plus"], "plus_control"),
        ("plus", ["plus"], "ensemble_control"),
        ("control with dual inference", ["control", "dual_inference.txt"], "control"),
    ],
)
def test_a_gain_and_its_error_follow_from_the_predictions(results, metrics, name, ours, theirs):
    gains = mistakes(results, theirs) - mistakes(results, *ours)
    assert gains.any()
    table = pd.read_csv(results / "tables/verdict_sentiment.csv")
    row = table.query("Arm == @name and Against == @theirs").iloc[0]
    assert float(row["Gain"]) == pytest.approx(gains.mean(), abs=0.006)
    endings = {"control": "_dual_inference", "ensemble_control": "_over_ensemble_control"}
    metric = "gain_se_error" + endings.get(theirs, "")
    errors = metrics[(metrics["arm"] == ours[0]) & (metrics["metric"] == metric)]["value"]
    assert errors.tolist() == pytest.approx([sem(gains.mean(0))] * 3)


def test_the_automatic_sweep_runs_from_a_small_shift_to_a_large_one(results, metrics):
    scales = read_json(results / "work/sentiment/sweep/auto/sweep.json")["scales"]
    assert sorted(set(metrics.query("arm == 'dsl'")["lambda_scale"])) == scales and 1 in scales
    shifts = metrics.query("arm == 'baseline' and seed == 1 and metric == 'weight_shift'")["value"]
    assert scales[0] * shifts.max() < 6 and scales[-1] * shifts.min() > 250
    chosen = metrics[metrics["selected"] & metrics["arm"].isin(["dsl", "placebo"])]
    assert chosen["lambda_scale"].nunique() == 1 and chosen["arm"].nunique() == 2


def test_finished_models_predict_what_was_reported(results):
    reviews = [text for text, _ in generate(200, np.random.default_rng(2))]
    for arm, wanted, ending in (
        ("plus", None, "txt"),
        ("plus", False, "alone.txt"),
        ("ensemble_control", None, "txt"),
        ("control", None, "txt"),
        ("control", True, "dual_inference.txt"),
    ):
        model = dualsl.load(results / f"models/sentiment/{arm}-seed1")
        expected = read_lines(results / f"predictions/sentiment/{arm}-seed1-primal-test.{ending}")
        assert model.predict(reviews, dual_inference=wanted) == expected
    with pytest.raises(dualsl.UserError, match="no candidates"):
        model.predict(["pos"], dual=True, dual_inference=True)


def test_each_seeds_ensemble_has_a_second_model_of_its_own(results):
    folders = sorted(results.glob("models/sentiment/ensemble_control-seed?"))
    names = ("primal.safetensors", "second/primal.safetensors")
    assert len({(folder / name).read_bytes() for folder in folders for name in names}) == 6
    alone = results / "models/sentiment/plus_control-seed1"
    second = shutil.copytree(alone, results.parent / "second", ignore=lambda *_: names[:1])
    shutil.copy(folders[0] / names[1], second)
    pair = ["a good film ."] * 2, ["neg", "pos"]
    summed = sum(dualsl.load(folder).score(*pair).log_py_given_x for folder in (alone, second))
    together = dualsl.load(folders[0]).score(*pair).log_py_given_x
    assert together.tolist() == pytest.approx((summed / 2).log_softmax(0).tolist(), abs=1e-5)


def test_the_test_loss_gets_a_verdict_too(results, metrics):
    verdicts = dualsl.results(results.parents[1]).verdicts
    found = verdicts.query("metric == 'nll' and model == 'dual' and arm == 'control'")
    losses = metrics.query("metric == 'nll' and model == 'dual' and split == 'test'")
    means = losses.groupby("arm")["value"].mean()
    assert found["gain"].item() == pytest.approx(means["baseline"] - means["control"])
    assert found["margin"].item() > 0


def test_generated_text_does_not_depend_on_how_the_input_is_cut(results):
    model = dualsl.load(results / "models/sentiment/baseline-seed1")
    whole = model.predict(["pos", "", "pos", "neg"], dual=True)
    assert whole[2:] == model.predict(["pos", "neg"], dual=True, seed=1) and whole[0] != whole[2]


def test_the_truth_is_the_distribution_that_is_drawn_from(results, metrics):
    reviews = pd.Series(generate(30_000, np.random.default_rng(5))).value_counts(normalize=True)
    short = [(key, share) for key, share in reviews.items() if key[0].count(".") == 1]
    for negated in (False, True):
        own = [(key, share) for key, share in short if ("not" in key[0]) == negated]
        expected = sum(np.exp(log_likelihoods(tokenise(text))[y]) / 2 for (text, y), _ in own)
        assert sum(share for _, share in own) == pytest.approx(expected, rel=0.08)
    truth = load_file(results / "work/sentiment/score/held-out/scores.safetensors")["test.truth"]
    rows = metrics.query("arm == 'control' and seed == 1 and model == 'dual' and split == 'test'")
    found = rows.set_index("metric")["value"]
    assert 0 < found["kl"] == pytest.approx(found["nll"] + truth[:, 3].mean(), abs=1e-4)


def test_without_dual_inference_only_the_plus_arms_rerank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    changes = {"dual_inference": False, "extras": ["plus"], "plus": FEW_STEPS}
    run_in_process(**merge(TINY, {"en-de": changes}))
    rows = read_metrics(".")
    assert set(rows.query("metric == 'alpha'")["arm"]) == {
        "plus",
        "plus_control",
        "ensemble_control",
    }
    assert not rows["metric"].str.endswith("dual_inference").any()
    with pytest.raises(dualsl.UserError, match="`dual_inference: false`"):
        dualsl.load("results/quick/models/en-de/dsl-seed1").predict(["a"], dual_inference=True)
