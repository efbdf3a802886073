"""Metrics and architectures that are added in one file, and the stages that can hold them."""

import contextlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from safetensors.torch import load_file

import dualsl
from dualsl.data.columns import Arrays, pad
from dualsl.data.dataset import Dataset, Split
from dualsl.data.parallel.corpus import ParallelText
from dualsl.data.sides import Side
from dualsl.errors import UserError
from dualsl.files import read_json, read_lines, write_json
from dualsl.models.building import build_model
from dualsl.models.model import Model
from dualsl.tasks import translation
from dualsl.tasks.stages import merge
from dualsl.workflow.plan import make_plan
from support import (
    CPU,
    FEW_STEPS,
    ROOT,
    TINY,
    Project,
    command,
    configured,
    prepared_data,
    read_metrics,
    run_in_process,
    trained,
)

pytestmark = pytest.mark.xdist_group("declared")

BYTES = {"model": {"architecture": "bytes_model:Bytes", "hidden": 16}}
LEARNS = {"training": {"max_steps": None, "epochs": 12, "validations": 3}}
OWN = merge(
    TINY,
    {
        "en-de": {
            "dual": BYTES | LEARNS,
            "evaluation": {"length": 60},
            "marginal_x": BYTES,
            "metrics": {"dual": ["bytes_model:first_word", "sacrebleu"]},
        }
    },
)
WORK = Path("results/quick/work/en-de")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("declared")
    shutil.copy(ROOT / "examples/bytes_model.py", folder)
    with contextlib.chdir(folder):
        run_in_process(**OWN)
    return folder


@pytest.fixture
def study(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return read_metrics(folder)


def verdict(folder="."):
    table = pd.read_csv(Path(folder, "results/quick/tables/verdict_en-de.csv"))
    return table.set_index(["Model", "Arm"])["Test"]


def test_an_architecture_and_a_metric_in_one_file_reach_the_tables(study):
    outputs = read_lines(Path("results/quick/predictions/en-de/dsl-seed1-dual-test.txt"))
    references = read_lines(WORK / "prepare/data/test.x.txt")
    right = [
        a.partition(" ")[0] == b.partition(" ")[0] for a, b in zip(outputs, references, strict=True)
    ]
    assert 0 < np.mean(right) < 1
    assert verdict()["De→En first word (%)", "dsl"] == pytest.approx(100 * np.mean(right))
    assert ("De→En sacreBLEU", "dsl") in verdict() and ("En→De BLEU", "dsl") in verdict()
    assert "De→En first word (%)" in Path("results/quick/report.html").read_text("utf-8")
    assert {"gain_se_first_word", "gain_se_sacrebleu", "bleu"} <= set(
        study.query("model == 'dual' and arm == 'dsl'")["metric"]
    )


def test_the_first_metric_validates_the_checkpoints(study):
    history = read_json(WORK / "baseline/dual-seed1/training.json")["history"]
    assert {record["metric"] for record in history} == {"first_word"}
    rows = study.query("model == 'dual' and arm == 'baseline' and split == 'valid'")
    kept = rows.set_index("metric")["value"]["first_word"]
    assert kept == max(record["value"] for record in history)


def test_each_side_has_its_own_marginal_and_each_model_its_own_tokeniser(study):
    model = dualsl.load("results/quick/models/en-de/dsl-seed1", modules=["bytes_model"])
    kinds = {role: about["architecture"] for role, about in model.about["models"].items()}
    assert kinds == {"primal": "rnnsearch", "marginal_y": "lstm"} | dict.fromkeys(
        ["dual", "marginal_x"], "bytes_model:Bytes"
    )
    xs, ys = (read_lines(WORK / f"prepare/data/train.{side}.txt")[:5] for side in "xy")
    stored = load_file(WORK / "score/marginals/scores.safetensors")
    assert model.score(xs, ys).log_px == pytest.approx(stored["train.x"][:5], abs=1e-3)

    marginal, tokens = model.model("marginal_x"), torch.tensor([256, *xs[0].encode(), 256])
    states, _ = marginal.gru(marginal.embedding(tokens[:-1]), marginal.embedding(tokens[:1]))
    by_hand = marginal.output(states).log_softmax(1)[range(len(states)), tokens[1:]].sum()
    assert stored["train.x"][0] == pytest.approx(by_hand.item(), abs=1e-3)
    assert len(model.predict(xs, dual_inference=True)) == 5  # whose partner reads the text


def test_a_model_runs_an_architectures_code_only_if_the_user_names_it(study, tmp_path):
    folder = "results/quick/models/en-de/dsl-seed1"
    with pytest.raises(UserError, match="needs the code of 'bytes_model'"):
        dualsl.load(folder).predict(["a"], dual=True)
    with pytest.raises(SystemExit, match="needs the code of 'bytes_model'"):
        command("predict", folder, "--dual", text="a\n")

    copy = shutil.copytree(folder, tmp_path / "theirs")
    about = read_json(copy / "model.json")
    about["models"]["primal"]["architecture"] = "theirs.payload:Anything"
    write_json(copy / "model.json", about)
    (copy / "payload.py").write_text("open('ran', 'w')")
    with contextlib.chdir(tmp_path), pytest.raises(UserError, match=r"of 'theirs\.payload'"):
        make_plan(configured(**merge(TINY, {"en-de": {"start": {"primal": "theirs"}}})))
    assert not (tmp_path / "ran").exists()


def test_predict_trusts_the_modules_that_the_config_names(study, tmp_path):
    shutil.copy("bytes_model.py", tmp_path)
    (tmp_path / "config.yaml").write_text(json.dumps(OWN))
    model = Path("results/quick/models/en-de/dsl-seed1").absolute()
    sources = (WORK / "prepare/data/test.y.txt").read_text("utf-8")
    expected = read_lines(Path("results/quick/predictions/en-de/dsl-seed1-dual-test.txt"))
    with contextlib.chdir(tmp_path):
        assert command("predict", model, "--dual", text=sources) == expected


def test_a_built_in_metric_and_architecture_are_each_added_in_one_file(tmp_path):
    project = Project(tmp_path)
    project.run()
    project.edit(
        "metrics/built_in.py",
        "loss = Metric(",
        "letters = Metric('letters', lambda outputs, _: [*map(len, outputs.predictions)], True)\n"
        "loss = Metric(",
    )
    project.edit(
        "models/built_in.py",
        "class LSTMClassifierArchitecture(",
        """class Square(RNNSearchArchitecture):
    known_as = "square"

    def build(self, given, target):
        sizes = {"embedding": self.hidden, "hidden": self.hidden}
        return RNNSearchArchitecture(**sizes).build(given, target)


class LSTMClassifierArchitecture(""",
    )
    assert project.stale() == {}
    changes = {
        "metrics": {"primal": ["bleu", "letters"]},
        "dual": {"model": {"architecture": "square"}},
    }
    project.configure({"en-de": changes})
    assert {job.partition("-seed")[0] for job in trained(project.run())} == {
        *("en-de/baseline/dual", "en-de/dual/control", "en-de/dual/dsl-x1")
    }
    outputs = read_lines(tmp_path / "results/quick/predictions/en-de/dsl-seed1-primal-test.txt")
    expected = np.mean(list(map(len, outputs)))
    assert verdict(tmp_path)["En→De letters", "dsl"] == pytest.approx(expected, abs=0.006)
    weights = load_file(tmp_path / "results/quick/models/en-de/dsl-seed1/dual.safetensors")
    assert weights["network.target_embedding.weight"].size(1) == 24  # `hidden`, not `embedding`
    assert ("De→En BLEU", "dsl") in verdict(tmp_path)


def test_any_stage_can_be_left_untrained(in_tmp_path):
    stages = dict.fromkeys(["marginal", "primal", "judge"], {"training": None, "optimizer": None})  # noqa: RUF024
    sentiment = stages | {"dual": FEW_STEPS, "dsl": FEW_STEPS, "cold_start": FEW_STEPS["training"]}
    sentiment |= {"extras": ["cold_start"], "evaluation": {"samples": 2}}
    plan = run_in_process(experiments=["sentiment"], sentiment=sentiment)
    spec = plan.specs["sentiment/baseline/primal-seed1"]
    architecture = configured().experiments["sentiment"].primal.model
    torch.manual_seed(spec.settings["seed"])
    built = build_model(architecture, "primal", Dataset(spec.input("data"), CPU), None)
    stored = load_file(spec.output / "primal.safetensors")
    assert all(torch.equal(stored[name], weight) for name, weight in built.state_dict().items())
    further = load_file("results/quick/models/sentiment/dsl-seed1/primal.safetensors")
    assert not torch.equal(further["embedding.weight"], stored["embedding.weight"])
    assert Path("results/quick/tables/cold_starts_sentiment.md").exists()


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        (
            "en-de",
            {"primal": {"model": {"architecture": "transfomer"}}},
            "primal.model: unknown architecture 'transfomer'. Did you mean 'transformer'",
        ),
        ("en-de", {"primal": {"model": {"architecture": "absent:Net"}}}, "there is no absent.py"),
        ("en-de", {"primal": {"model": {"architecture": "bytes_model:END"}}}, "not a subclass"),
        (
            "en-de",
            {"dual": {"model": {"architecture": "lstm"}}},
            "dual: lstm is for a model of text alone or text given labels, not of text given text",
        ),
        ("en-de", {"marginal_y": {"model": {"hidden": 0}}}, "marginal_y.model.hidden"),
        ("en-de", {"primal": {"optimizer": None}}, "needs an `optimizer`"),
        ("en-de", {"metrics": {"dual": "blue"}}, "unknown metric 'blue'. Did you mean 'bleu'"),
        ("en-de", {"metrics": {"dual": "bytes_model:END"}}, "is not a dualsl.Metric"),
        ("en-de", {"metrics": {"dual": "length_ratio"}}, "cannot choose between models"),
        ("en-de", {"dual": BYTES, "extras": ["mrt"]}, "the dual model is bytes_model:Bytes"),
        ("sentiment", {"metrics": {"primal": "bleu"}}, "metrics.primal: bleu is for a model of"),
        ("sentiment", {"marginal_y": FEW_STEPS}, "labels have no model"),
    ],
)
def test_a_part_that_does_not_fit_is_refused_before_anything_runs(study, name, changes, message):
    with pytest.raises(UserError, match=message):
        make_plan(configured(experiments=[name], **{name: changes}))


def test_the_raw_text_lines_up_with_the_tokens(tmp_path):
    pairs = [(f"Wört {n} {'x ' * (n % 9)}.", f"Word {n}!") for n in range(60)]
    pd.DataFrame(pairs, columns=["en", "de"]).to_csv(tmp_path / "train.csv", index=False)
    (tmp_path / "more.en").write_text("One more.\n\nAnd another.\n")
    files = {"train": tmp_path / "train.csv", "unpaired": [tmp_path / "more.en", None]}
    settings = {"files": files, "held_out": 5, "max_length": 9, "lowercase": True}
    data = prepared_data(tmp_path / "data", "en-de", vocabulary=500, **settings)
    train, everything = data.splits["train"], data.all_text("x")
    batch = train.take(np.arange(len(train)))
    assert 20 < len(train) < 50 and set(zip(*map(batch.text, "xy"), strict=True)) < set(pairs)
    batch = everything.take(np.arange(len(everything)))
    assert batch.text("x")[-2:] == ["One more.", "And another."]
    encoded = [ParallelText.encode(data.sides["x"], text) for text in batch.text("x")]
    assert torch.equal(pad(encoded, CPU), batch.x)
    with pytest.raises(UserError, match="reads_text"):
        Dataset(data.folder, CPU, only=["train"]).splits["train"].text("x", 0)


def test_only_a_model_that_reads_the_raw_text_depends_on_it(study):
    specs = make_plan(configured(**OWN)).specs
    reading = {name for name, spec in specs.items() if "train text" in (spec.reads or ())}
    jobs = [
        "marginal/x",
        "score/marginals",
        "baseline/dual-seed1",
        "dual/control-seed1",
        "dual/dsl-x1-seed1",
    ]
    assert reading == {f"en-de/{job}" for job in jobs}


def test_a_likelihood_as_the_headline_leaves_dual_inference_sound(in_tmp_path):
    short = dict.fromkeys(["marginal", "judge", "dsl", "plus"], FEW_STEPS) | {"extras": ["plus"]}
    sentiment = short | {"metrics": {"primal": "loss"}, "evaluation": {"samples": 2}}
    del short["judge"]
    en_de = short | {"metrics": {"primal": "perplexity"}, "data": {"generated": {"test": 10}}}
    run_in_process(experiments=["sentiment", "en-de"], sentiment=sentiment, **{"en-de": en_de})
    rows = read_metrics(".").query("arm == 'plus' and model == 'primal' and split == 'valid'")
    values = rows.set_index(["experiment", "metric"])["value"].astype(float)
    assert values["sentiment", "loss"] == pytest.approx(values["sentiment", "nll"])
    assert values["en-de", "alpha"] < 1
    assert "diverged" not in Path("results/quick/report.html").read_text("utf-8")


def test_a_metric_of_counts():
    outputs = Model().outputs(
        Split("test", *[Arrays(np.zeros(3), CPU)] * 2), Side("y", Path(), {}), None
    )
    precision = dualsl.Metric("precision", lambda *_: [[1, 1], [0, 1], [0, 0]], True)
    statistics = precision.measure(outputs)
    assert precision.summarise(statistics) == 0.5 and precision.summarise(statistics[2:]) == 0
    mean = dualsl.Metric("mean", lambda *_: [[1], [2], [6]], True)
    assert mean.summarise(mean.measure(outputs)) == 3
    with pytest.raises(UserError, match="last axis"):
        replace(precision, value=lambda sums: sums[0] / sums[1]).measure(outputs)


def test_a_task_that_extends_a_built_in_one_keeps_the_metrics_of_its_tables():
    class Settings(translation.Settings):
        task_metrics = {"primal": ["sacrebleu"]}

    experiment = Settings(**yaml.safe_load((ROOT / "presets/quick.yaml").read_bytes())["en-de"])
    names = [path.load().name for path in experiment.metrics_of("primal")]
    assert names == ["sacrebleu", "bleu", "bleu_unk_replaced", "length_ratio", "perplexity"]


MISTAKES = [
    ("self.target))", "self.target)).mean()", "Gaussian.log_prob must give one number for each"),
    ("def log_prob(", "def logprob(", "Gaussian needs a method `log_prob`"),
    ("return Gaussian(", "Gaussian(", "`build` must return a dualsl.Model"),
    ('"y": "numbers"', '"y": "label"', "`sides` must give x and y one of text, labels"),
    ('"y": "numbers"', '"y": "labels"', "must pass `class"),
    ("prepared.write_description", "print", "must end with `write_description`"),
    ("from dualsl.data import", "from dualsl import", "cannot import name 'prepared'.*changelog"),
]


@pytest.mark.parametrize("number", range(len(MISTAKES)))
def test_a_usual_mistake_in_an_own_task_is_named(in_tmp_path, number):
    old, new, message = MISTAKES[number]
    source = (ROOT / "examples/own_task/regression.py").read_text()
    Path(f"mistake{number}.py").write_text(source.replace(old, new))
    config = yaml.safe_load((ROOT / "examples/own_task/config.yaml").read_bytes())
    with pytest.raises(UserError, match=message):
        run_in_process(**merge(config, {"line": {"task": f"mistake{number}"}}))
