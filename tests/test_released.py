"""What earlier releases stored still opens, and still means the same."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

import dualsl
from dualsl.data.documents.tokens import tokeniser_for
from dualsl.data.text.language import Language
from dualsl.files import read_json, write_json
from dualsl.tasks.stages import merge
from support import command, run_in_process

RELEASES = Path(__file__).parents[2] / "shared" / "released"
INPUTS = {
    "translation": ("A dog runs.", "Ein Hund rennt."),
    "text": ("A dog runs.", "animal"),
    "images": ("photos/down/0.png", "down"),
}


@pytest.fixture(params=["daa0d6c"])
def released(request, in_tmp_path):
    if not (archive := RELEASES / f"{request.param}.tar.gz").exists():
        pytest.skip("no released projects beside the checkout")
    with tarfile.open(archive) as file:
        file.extractall(filter="data")
    return in_tmp_path


def test_models_give_their_predictions_and_gaps(released):
    cases = json.loads(Path("expected.json").read_bytes())
    assert len(cases) > 10
    for case in cases:
        model = dualsl.load(case["model"])
        assert model.predict(case["x"]) == case["predict"]
        gaps = model.score(case["x"], case["y"]).gap.tolist()
        assert gaps == pytest.approx(case["gap"], abs=0.01)


@pytest.mark.parametrize("project", INPUTS)
def test_commands_work_before_anything_is_trained_again(released, monkeypatch, project):
    monkeypatch.chdir(project)
    x, y = INPUTS[project]
    assert len(command("predict", "mine", text=x)) == 1
    assert len(command("score", "mine", text=f"{x}\t{y}")[0].split("\t")) == 5
    assert any(line.startswith("mine: ") for line in command("status"))
    verdicts = dualsl.results().verdicts.query("arm == 'dsl' and not dual_inference")
    assert verdicts[["model", "against"]].to_numpy().tolist() == [
        ["primal", "control"],
        ["dual", "control"],
    ]


def test_a_rerun_says_so_first_and_keeps_the_old_models_until_clean(released, monkeypatch):
    monkeypatch.chdir("text")
    old = Path("results/small/models/mine/dsl-seed1/primal.safetensors").read_bytes()
    assert command("clean")[0].split(", and ")[1].startswith("0 earlier models")
    words = [sys.executable, "-m", "dualsl", "run", "--cores", "1"]
    output = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert "because an earlier release of dualsl" in output[: output.index(": step ")]
    (kept,) = Path("results/small/earlier-models/mine").glob("dsl-seed1-*")
    assert (kept / "primal.safetensors").read_bytes() == old
    assert dualsl.load(kept).predict(["A dog runs."])[0] in ("animal", "person")
    assert f"  {kept}" in command("clean") and not kept.exists()


@pytest.mark.parametrize("project", INPUTS)
def test_a_released_model_as_the_start(released, monkeypatch, project):
    monkeypatch.chdir(project)
    shutil.copytree("results/small/models/mine/baseline-seed1", "earlier")
    config = yaml.safe_load(Path("config.yaml").read_bytes())
    start = {"start": {"primal": "earlier", "dual": "earlier"}}
    run_in_process(**merge(config, {"extras": [], "mine": start}))
    x, y = ([value] for value in INPUTS[project])
    folders = ("earlier", "results/small/models/mine/baseline-seed1")
    before, after = (dualsl.load(folder).score(x, y).log_px_given_y for folder in folders)
    assert before == after
    assert "its overlap is unknown" in Path("results/small/report.html").read_text("utf-8")


def test_models_of_format_1_keep_their_tokenisers(tmp_path):
    tokenise = tokeniser_for({"max_length": None})
    assert tokenise("<a b=c>Straße&regular") == "< a b = c > straße ® ular".split()  # noqa: SIM905
    facts = {"languages": {"x": "kor"}, "units": "words", "lowercase": False, "ignore_case": []}
    assert Language(tmp_path, "x", facts).split("날씨 ที่") == [*"날씨ที่"]


def test_a_later_format_is_refused(tmp_path):
    write_json(tmp_path / "data.json", {"format": 99})
    with pytest.raises(dualsl.UserError, match=r"format 99.*Upgrade"):
        read_json(tmp_path / "data.json")
