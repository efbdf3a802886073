"""Studies of pretrained models, from `init` to `predict`."""

import contextlib
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
import yaml
from safetensors.numpy import load_file

import dualsl
from dualsl.errors import UserError
from dualsl.files import read_json, read_lines
from dualsl.tasks.stages import merge
from dualsl.workflow.plan import make_plan
from support import command, configured, read_metrics, run_in_process, write_pairs

transformers = pytest.importorskip("transformers")
from tiny_models import save_tiny  # noqa: E402

pytestmark = pytest.mark.xdist_group("pretrained")

MODELS = Path("results/small/models/mine")
TWO_STEPS = {"training": {"max_steps": 2, "validations": 1}}


def study(folder, *options, **changes):
    command("init", folder / "project", *options)
    with contextlib.chdir(folder / "project"):
        config = yaml.safe_load(Path("config.yaml").read_bytes())
        stages = {"primal", "dual", "judge", "dsl", "plus"} & config["mine"].keys()
        mine = merge(dict.fromkeys(stages, TWO_STEPS), changes)
        config |= {"seeds": [1], "sweep": [1], "extras": ["plus"], "precision": "fp32"}
        config = merge(config, {"mine": mine})
        Path("config.yaml").write_text(yaml.safe_dump(config))
        run_in_process(**config)
    return folder / "project", config


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrained")
    write_pairs(folder / "pairs.csv", 40)
    t5, gpt2 = (save_tiny(folder / family, family) for family in ("t5", "gpt2"))
    options = ["--train", folder / "pairs.csv", "--columns", "en", "de"]
    options += ["--pretrained", t5, "--marginals", gpt2]
    changes = {"dual": {"model": {"lora": 2}}, "evaluation": {"beam": 2}, "plus": {"beam": 2}}
    data = {"train_size": 12, "rest": "unpaired"}
    return study(folder, "--task", "pairs", *options, data=data, **changes)


@pytest.fixture
def in_pairs(pairs):
    with contextlib.chdir(pairs[0]):
        yield pairs[1]


def test_frozen_weights_are_stored_once_and_an_adapter_alone(in_pairs):
    folder = MODELS / "dsl-seed1"
    assert load_file(folder / "marginal_x.safetensors") == {}
    assert all("lora_" in name for name in load_file(folder / "dual.safetensors"))
    bases = [*MODELS.glob("*/pretrained/*/model.safetensors"), *MODELS.glob("*/dual/model.*")]
    assert len(bases) == 18 and len({path.stat().st_ino for path in bases}) == 2
    assert read_json(folder / "data.json")["counts"]["train"] == 12


def test_a_finished_model_needs_nothing_else_and_gives_the_studys_outputs(in_pairs, tmp_path):
    shutil.copytree(MODELS / "plus-seed1", tmp_path / "model")
    data = Path("results/small/work/mine/prepare/data")
    xs, ys = (read_lines(data / f"test.{side}.txt") for side in "xy")
    written = read_lines(Path("results/small/predictions/mine/plus-seed1-dual-test.txt"))
    rows = read_metrics(".", "small").query("arm == 'plus' and split == 'test'")
    figures = rows.set_index(["model", "metric"])["value"].astype(float)
    with contextlib.chdir(tmp_path):
        finished = dualsl.load("model")
        assert finished.predict(ys, dual=True) == written
        assert finished.score(xs, ys).gap.mean().item() == pytest.approx(
            figures["pair", "gap_mean"], rel=1e-3
        )
        assert [len(found) for found in finished.nbest(xs[:2], 2)] == [2, 2]
        theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained("model/primal")
        assert theirs.shared.weight.equal(finished.model("primal").network.shared.weight)


@torch.no_grad()
def test_an_ensemble_scores_by_its_members_mean_log_probability(in_pairs):
    finished = dualsl.load(MODELS / "ensemble_control-seed1")
    ensemble = finished.model("dual").eval()
    (prompt,) = ensemble.family.prompts([f"{ensemble.prefix}drei{ensemble.separator}"])
    (target,) = ensemble.family.targets(["one two"])
    first, second = (
        network(torch.tensor([prompt]), labels=torch.tensor([target])).logits[0].log_softmax(1)
        for network in ensemble.networks()
    )
    expected = ((first + second) / 2).log_softmax(1)[range(len(target)), target].sum().item()
    found = finished.score(["one two"], ["drei"]).log_px_given_y.item()
    assert not first.equal(second) and found == pytest.approx(expected, rel=1e-5)


def test_a_job_depends_only_on_the_pretrained_models_that_it_uses(in_pairs):
    specs = make_plan(configured(**in_pairs)).specs
    reads = {name: str(specs[f"mine/{name}"].reads) for name in ("marginal/x", "dual/dsl-x1-seed1")}
    assert [("t5" in parts, "gpt2" in parts) for parts in reads.values()] == [
        (False, True),
        (True, False),
    ]
    assert len(specs["mine/prepare/data"].settings["digests"]) == 3  # the table and both folders


def test_planning_does_not_import_transformers(in_pairs):
    code = "import sys; from dualsl.cli.main import main; main(['status']); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"transformers", "torch"} & set(run.stdout.split())


def test_a_classifier_and_its_generator(tmp_path):
    rows = [(f"text {n} " + "so very " * n + "good" * (n % 2), n % 2) for n in range(40)]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "texts.csv")
    bert, llama = (save_tiny(tmp_path / family, family) for family in ("bert", "llama"))
    options = ["--train", tmp_path / "texts.csv", "--pretrained", bert, "--marginals", llama]
    project, config = study(
        tmp_path, "--task", "text", *options, evaluation={"samples": 2, "length": 5}
    )
    assert config["mine"]["dual"]["model"]["name"] == "../llama"
    texts = read_lines(project / "results/small/work/mine/prepare/data/train.x.txt")
    assert 100 < max(map(len, texts)) < 126  # BERT reads 128 bytes
    finished = dualsl.load(project / MODELS / "plus-seed1")
    assert set(finished.predict(["word " * 1000, "good"])) <= {"0", "1"}
    assert finished.score(["word " * 1000], ["1"]).gap.isfinite().all()


@pytest.mark.parametrize(
    ("name", "message"), [("not a name", "no such folder"), (".", "holds no model")]
)
def test_a_wrong_name_is_one_line_and_leaves_nothing(in_tmp_path, name, message):
    write_pairs(Path("pairs.csv"), 40)
    options = ["--train", "pairs.csv", "--languages", "en", "de", "--pretrained", name]
    with pytest.raises(SystemExit, match=message) as error:
        command("init", "new", "--task", "translation", *options)
    assert "\n" not in str(error.value) and not Path("new").exists()


def test_a_missing_extra_is_named_with_the_config(monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    model = {"architecture": "huggingface", "name": "any", "lora": 4}
    with pytest.raises(UserError, match=r"primal\.model.* needs peft: pip install"):
        configured(**{"en-de": {"primal": {"model": model}}})
