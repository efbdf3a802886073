"""A study of meanings and utterances, through the `dualsl` command."""

import contextlib
import csv
import random
import string
from pathlib import Path

import pandas as pd
import pytest
from safetensors.numpy import load_file

import dualsl
from dualsl.files import read_json, read_lines, write_json
from support import command, init_and_run, read_metrics

pytestmark = pytest.mark.xdist_group("pairs")

FOODS = ("Thai", "Indian", "French")
WORDINGS = ("{} serves {} food.", "Try {}, for {} dishes!")
MODEL = Path("results/small/models/mine/baseline-seed1")
OWN_METRIC = """
def same_start(prediction, references):
    return any(prediction[:4] == reference[:4] for reference in references)
"""


def table(path, count, seed):
    draw, rows = random.Random(seed), []
    for _ in range(count):
        name, food = "".join(draw.choices(string.ascii_lowercase, k=7)).title(), draw.choice(FOODS)
        rows += [(f"name[{name}], food[{food}]", text.format(name, food)) for text in WORDINGS]
    pd.DataFrame(rows, columns=["mr", "ref"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    (folder / "project").mkdir()
    (folder / "project/starts.py").write_text(OWN_METRIC)
    options = ["--task", "pairs", "--columns", "mr", "ref", "--metrics", "chrf", "item_f1"]
    for seed, (split, count) in enumerate({"train": 300, "valid": 10, "test": 15}.items()):
        options += [f"--{split}", table(folder / f"{split}.csv", count, seed)]
    learning = {
        "model": {"embedding": 48, "hidden": 32, "attention": 16, "dropout": 0},
        "training": {"max_steps": 150, "batch_size": 16, "validations": 1},
        "optimizer": {"rate": 0.01, "warmup": 10},
    }
    metrics = {"primal": ["chrf", "exact_match", "starts:same_start"]}
    return init_and_run(folder, *options, primal=learning, dual=learning, metrics=metrics)


@pytest.fixture(autouse=True)
def in_project(study):
    with contextlib.chdir(study[0]):
        yield


def baseline_figures():
    rows = read_metrics(".", "small").query("arm == 'baseline' and split == 'test'")
    return rows.set_index(["model", "metric"])["value"].astype(float)


def test_names_that_were_never_seen_are_copied_with_the_punctuation_as_it_was():
    finished = dualsl.load(MODEL)
    (text,) = finished.predict(["name[Żółć_9], food[Thai]"])
    assert text in [wording.format("Żółć_9", "Thai") for wording in WORDINGS]
    meanings = finished.predict(["Try Zorblax, for French dishes!"], dual=True)
    assert meanings == ["name[Zorblax], food[French]"]


def test_each_meaning_is_one_example_but_each_row_has_a_prediction(study):
    assert "The 30 test rows have 15 different texts of mr" in study[1]
    predictions = read_lines(Path("results/small/predictions/mine/baseline-seed1-primal-test.txt"))
    assert len(predictions) == 30 and predictions[::2] == predictions[1::2]
    assert baseline_figures()["primal", "exact_match"] > 80  # by rows, 50 is the most
    (path,) = Path("results/small/work/mine/evaluate/baseline-seed1").glob("*.safetensors")
    draws = {name: len(values) for name, values in load_file(path).items()}
    assert (draws["primal test chrf"], draws["dual test item_f1"]) == (15, 30)


def test_perplexity_still_counts_every_row():
    figures, test = baseline_figures(), pd.read_csv("../test.csv")
    scores = dualsl.load(MODEL).score(test["mr"].tolist(), test["ref"].tolist())
    nats, tokens = -scores.log_py_given_x.sum(), 15 * (6 + 8)
    assert figures["primal", "perplexity"] == pytest.approx((nats / tokens).exp().item(), rel=1e-4)


def test_the_table_has_every_metric_and_nothing_of_the_papers():
    rows = pd.read_csv("results/small/tables/results_pairs.csv")
    assert rows["Model"].tolist()[:4] == [
        "mr→ref chrF",
        "mr→ref exact match (%)",
        "mr→ref same_start",
        "ref→mr item F1",
    ]
    assert not any("Paper" in column for column in rows)


def test_evaluate_gives_the_studys_own_figures_from_a_table_or_two_files(tmp_path):
    header, *rows = csv.reader(lines := command("evaluate", MODEL, "../test.csv"))
    assert header == ["model", "metric", "value"] and len(rows) == 11
    figures = baseline_figures()
    for model, metric, value in rows:
        assert float(value) == pytest.approx(figures[model, metric], rel=1e-5)
    for name, column in pd.read_csv("../test.csv").items():
        (tmp_path / name).write_text("\r\n".join(column))
    assert command("evaluate", MODEL, tmp_path / "mr", tmp_path / "ref") == lines
    (tmp_path / "ref").write_text("one line")
    with pytest.raises(SystemExit, match="has 30 lines but"):
        command("evaluate", MODEL, tmp_path / "mr", tmp_path / "ref")


def test_evaluate_says_how_many_examples_the_model_trained_on(tmp_path, capsys):
    seen, new = pd.read_csv("../train.csv")[:40], pd.read_csv("../test.csv")[:2]
    trained_on = read_lines(Path("results/small/work/mine/prepare/data/train.y.txt"))
    pd.concat([seen[seen["ref"].isin(trained_on)][:3], new]).to_csv(tmp_path / "t.csv", index=False)
    command("evaluate", MODEL, tmp_path / "t.csv")
    assert "Overlap: 3 of the 5 examples" in capsys.readouterr().err


@pytest.mark.parametrize("metric", ["starts:same_start", "dualsl.cli.main:main"])
def test_a_models_folder_cannot_name_code_to_run(tmp_path, metric):
    folder = MODEL.copy_into(tmp_path)
    write_json(
        folder / "model.json", read_json(folder / "model.json") | {"metrics": {"primal": [metric]}}
    )
    with pytest.raises(dualsl.UserError, match="never runs code"):
        dualsl.load(folder).evaluate(["a"], ["b"])
