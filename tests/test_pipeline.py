"""Every task from data to report, in one process, with the outputs checked against each other."""

import contextlib
import json
import math
import re

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from safetensors.numpy import load_file

from dualsl.errors import DivergedError, UserError
from dualsl.files import read_lines
from dualsl.steps.marginal_scores import load_scores
from dualsl.tasks.stages import merge
from support import FEW_STEPS, TINY, Project, read_metrics, run_in_process, trained

pytestmark = pytest.mark.xdist_group("pipeline")

KEY = ["experiment", "variant", "arm", "lambda_scale", "seed", "model", "split", "metric"]
SHORT = {"dsl": FEW_STEPS, "data": {"generated": {"valid": 50, "test": 50}}}
FURTHER = {"extras": ["mrt", "unpaired", "plus", "true_marginals"]}
FURTHER |= dict.fromkeys(["mrt", "unpaired", "plus"], FEW_STEPS)
LABELLED = SHORT | {"cold_start": FEW_STEPS["training"], "evaluation": {"samples": 3}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("all")
    with contextlib.chdir(folder):
        settings = {"en-de": SHORT | FURTHER, "sentiment": LABELLED, "images": SHORT}
        run_in_process(experiments=list(settings), sweep=[1, 30], **settings)
    return folder / "results/quick"


@pytest.fixture(scope="module")
def metrics(results):
    return read_metrics(results.parents[1])


def value(metrics, experiment, arm, model, metric, split="test", variant=""):
    rows = metrics[metrics["selected"]].set_index([key for key in KEY if key != "lambda_scale"])
    (found,) = rows.sort_index().loc[[(experiment, variant, arm, 1, model, split, metric)], "value"]
    return found


def test_one_row_a_key_and_one_lambda_an_experiment(metrics):
    assert list(metrics) == [*KEY[:4], "selected", *KEY[4:], "value"]
    assert not metrics.duplicated(KEY).any()
    assert np.isfinite(metrics["value"]).all()
    assert set(metrics.loc[~metrics["selected"], "arm"]) == {"dsl", "dsl_true"}
    chosen = metrics[metrics["selected"] & (metrics["arm"] == "dsl")]
    assert chosen.groupby(["experiment", "variant"])["lambda_scale"].nunique().tolist() == [1] * 4


def test_the_quick_models_learn(metrics):
    assert value(metrics, "en-de", "baseline", "primal", "bleu") > 35
    assert value(metrics, "en-de", "baseline", "marginal_x", "perplexity") < 9  # of 20 words
    assert value(metrics, "sentiment", "baseline", "primal", "error") < 30
    assert value(metrics, "sentiment", "baseline", "dual", "perplexity") < 4
    assert value(metrics, "images", "baseline", "primal", "error", variant="resnet8") < 45
    assert value(metrics, "images", "baseline", "dual", "bpd", variant="resnet8") < 7


def test_a_strong_penalty_narrows_the_gap(in_tmp_path):
    longer = {"dsl": {"training": {"epochs": 3, "validations": 1}, "test_curve": False}}
    run_in_process(experiments=["en-de"], sweep=[30], extras=[], **{"en-de": longer})
    rows = read_metrics(".").query("metric == 'duality' and split == 'test'")
    duality = rows.set_index("arm")["value"]
    assert duality["dsl"] < 0.9 * duality["control"]


def test_the_true_distributions_have_no_gap_and_no_model_beats_them(results, metrics):
    scores = load_file(results / "work/en-de/score/marginals/scores.safetensors")
    assert scores["train.truth"] @ [1, 1, -1, -1] == pytest.approx(0, abs=1e-4)
    arms = ("dsl", "dsl_true")
    learned, true = (value(metrics, "en-de", arm, "primal", "kl") for arm in arms)
    assert learned > 0 and true > 0
    weights = (results / f"work/en-de/dual/{arm}-x1-seed1/primal.safetensors" for arm in arms)
    assert len({path.read_bytes() for path in weights}) == 2  # at one λ, so the marginals differ


def test_one_seed_is_too_few_to_tell(results):
    assert (results / "report.html").read_text("utf-8").count("too few seeds") == 1


def test_anyone_can_score_the_predictions_again(results, metrics):
    hypotheses = read_lines(results / "predictions/en-de/dsl-seed1-dual-test.txt")
    references = read_lines(results / "work/en-de/prepare/data/test.x.txt")
    expected = sacrebleu.corpus_bleu(hypotheses, [references]).score
    assert value(metrics, "en-de", "dsl", "dual", "sacrebleu") == pytest.approx(expected)

    labels = np.array(["neg", "pos"])[np.load(results / "work/sentiment/prepare/data/test.y.npy")]
    wrong = labels != read_lines(results / "predictions/sentiment/dsl-seed1-primal-test.txt")
    assert value(metrics, "sentiment", "dsl", "primal", "error") == pytest.approx(
        100 * wrong.mean()
    )


def test_table_1_is_metrics_csv(results, metrics):
    row = pd.read_csv(results / "tables/table1_bleu.csv").set_index("Model").loc["De→En"]
    baseline, control, dsl = (
        value(metrics, "en-de", arm, "dual", "bleu") for arm in ("baseline", "control", "dsl")
    )
    expected = [baseline, control, dsl, dsl - baseline, dsl - control]
    assert row.iloc[:5].tolist() == pytest.approx(expected, abs=0.006)
    assert row[["Paper baseline", "Paper DSL"]].tolist() == [20.69, 20.81]


def test_table_2_and_the_start_from_unpaired_text(results, metrics):
    row = pd.read_csv(results / "tables/table2_unk_replaced.csv").set_index("Model").loc["En→De"]
    assert row["MRT"] == pytest.approx(
        value(metrics, "en-de", "mrt", "primal", "bleu_unk_replaced"), abs=0.006
    )
    jobs = json.loads((results / "provenance.json").read_bytes())["jobs"]
    for name in ("unpaired_control-seed1", "unpaired_dsl-x1-seed1"):
        assert (
            jobs[f"en-de/dual/{name}"]["inputs"]["dual"]
            == jobs["en-de/dual/unpaired-seed1"]["digest"]
        )
    assert (results / "tables/unpaired_starts.md").exists()


def test_bits_per_dimension_by_class_average_to_the_whole(metrics):
    rows = metrics.query("variant == 'resnet8' and arm == 'control' and split == 'test'")
    by_class = rows[rows["metric"].str.startswith("bpd_")]["value"]
    assert len(by_class) == 10
    assert by_class.mean() == pytest.approx(rows[rows["metric"] == "bpd"]["value"].item())


def test_variants_share_the_marginal_and_the_baseline_generator(results):
    jobs = json.loads((results / "provenance.json").read_bytes())["jobs"]
    alone = {name for name in jobs if re.match("images/(baseline|marginal)/", name)}
    assert {name.rpartition("/")[2] for name in alone} == {
        *("x", "dual-seed1", "judge-seed0", "resnet8-primal-seed1", "resnet14-primal-seed1")
    }
    record = jobs["images/dual/resnet8-dsl-x1-seed1"]
    assert {"settings", "inputs", "code", "versions", "device", "seconds"} <= set(record)


def test_every_output_says_that_its_data_is_generated(results):
    tables = list(results.glob("tables/*.md"))
    assert {path.name[:6] for path in tables} >= {f"table{n}" for n in range(1, 8)}
    assert results / "tables/cold_starts_sentiment.md" in tables
    figures = list(results.glob("figures/*.png"))
    assert all(b"generated data" in path.read_bytes() for path in [*tables, *figures])
    page = (results / "report.html").read_text("utf-8")
    assert "<b>Generated data</b>" in page
    assert page.count("<table>") == len(tables) + 1
    assert re.findall(r'(?:src|href)="([^#].{9})', page) == ["data:image"] * len(figures)


def test_the_report_has_the_papers_order_and_its_contents_lead_there(results):
    page = (results / "report.html").read_text("utf-8")
    numbered = re.findall(r'<h3 id="[^"]*">((?:Table|Figure) \w+)\.', page)
    expected = (
        "Table 1, Table 2, Figure 1a, Figure 1b, Table 3, Table 4, Figure 2, Table 5, Table 6"
    )
    assert list(dict.fromkeys(numbered)) == [*expected.split(", "), "Table 7"]
    assert set(re.findall('href="#(.*?)"', page)) < set(re.findall(' id="(.*?)"', page))
    assert page.index("<img") < page.index("Contents") < page.index("Every arm of")


def test_every_arm_is_measured_against_a_control_of_as_many_steps(results):
    table = pd.read_csv(results / "tables/verdict_en-de.csv")
    against = table.set_index("Arm")["Against"]
    for arm in ("mrt", "unpaired"):
        (control,) = set(against[arm])
        ours, theirs = (
            json.loads((results / f"work/en-de/dual/{name}-seed1/provenance.json").read_bytes())
            for name in (arm, control)
        )
        for key in ("training", "learners", "seed"):
            assert ours["settings"][key] == theirs["settings"][key]
        assert "likelihood" in theirs["settings"]["objective"]


def test_marginal_scores_of_other_data_are_refused(in_tmp_path):
    plan = run_in_process(until="en-de/score/marginals", **TINY)
    spec = plan.specs["en-de/dual/dsl-x1-seed1"]
    assert [len(load_scores(spec, "train")[side]) for side in "xy"] == [200, 200]
    smaller = merge(TINY, {"en-de": {"data": {"vocabulary": 10}}})
    run_in_process(until="en-de/prepare/data", **smaller)
    with pytest.raises(UserError, match="scored on other data"):
        load_scores(spec, "train")


def test_labels_have_a_uniform_marginal(results):

    scores = load_file(results / "work/images/score/marginals/scores.safetensors")
    assert scores["train.y"] == pytest.approx(math.log(0.1))


@pytest.mark.parametrize("sweep", [[1, 1e300], [1e300]])
def test_a_lambda_that_diverges_is_shown_and_the_report_finishes(in_tmp_path, sweep, caplog):
    run_in_process(**TINY | {"sweep": sweep, "seeds": [1, 2]})
    assert "diverged: the loss stopped being finite" in caplog.text
    lost = read_metrics(in_tmp_path).query("lambda_scale > 1")
    assert lost[["metric", "selected"]].to_numpy().tolist() == [["diverged", False]] * 2
    tables = in_tmp_path / "results/quick/tables"
    assert "diverged" in (tables / "sweep_en-de.md").read_text("utf-8")
    assert ("diverged" in (tables / "table1_bleu.md").read_text("utf-8")) == (len(sweep) == 1)
    assert (in_tmp_path / "results/quick/report.html").exists()


def test_an_arm_is_added_in_one_file_and_reaches_the_tables(tmp_path):
    project = Project(tmp_path, TINY | {"extras": ["after_mrt"]})
    arms = """Arm("mrt_again", "baseline", "after_mrt", section="mrt", objective="minimum_risk"),
        *dsl_from("after_mrt", "after_mrt", start="mrt_again"),
        *dsl_from("unpaired","""
    project.edit("arms.py", '*dsl_from("unpaired",', arms)
    project.configure({"en-de": {"mrt": FEW_STEPS}})
    assert "en-de/dual/after_mrt_dsl-x1-seed1" in trained(project.run())
    table = pd.read_csv(tmp_path / "results/quick/tables/verdict_en-de.csv")
    assert table.query("Arm == 'after_mrt_dsl'")["Against"].tolist() == ["after_mrt_control"] * 4


def test_a_baseline_that_diverges_is_an_error_with_a_remedy(in_tmp_path):
    wild = merge(TINY, {"en-de": {"primal": {"optimizer": {"rate": 1e300}}}})
    with pytest.raises(DivergedError, match="Lower its optimizer's `rate`"):
        run_in_process(**wild)


def test_users_text_stays_text_in_the_report(in_tmp_path):
    (in_tmp_path / "$x_1.txt").write_text("<script>alert(1)</script> 50% & $x_1\n")
    (in_tmp_path / "test.txt").write_text("<script>alert(1)</script> again\n")
    files = {"train": ["$x_1.txt"] * 2, "valid": ["$x_1.txt"] * 2, "test": ["test.txt"] * 2}
    run_in_process(**merge(TINY, {"en-de": {"data": {"corpus": "files", "files": files}}}))
    page = (in_tmp_path / "results/quick/report.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page and "<script>" not in page
    assert "Generated data" not in page
