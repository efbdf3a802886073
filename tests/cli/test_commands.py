"""From users' files to predictions, through the `dualsl` command."""

import contextlib
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from filelock import FileLock
from PIL import Image
from safetensors.numpy import load_file

import dualsl
from dualsl.cli import sizing
from dualsl.files import read_json, read_lines, write_json
from dualsl.tasks.stages import merge
from support import command, generated_pairs, init_and_run, read_metrics, run_in_process, spoil

pytestmark = pytest.mark.xdist_group("commands")

NASTY = ["<script>", "=1+1", "50% & $x_1", "a|b"]
MODELS = Path("results/small/models/mine")


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    folders = {task: tmp_path_factory.mktemp(task) for task in ("translation", "text", "images")}
    pairs = generated_pairs(200)
    files = [folders["translation"] / name for name in ("train.EN", "train.nl")]
    for path, lines in zip(files, zip(*pairs["train"], ("", "alone"), strict=True), strict=True):
        path.write_text("\n".join(lines) + "\n")
    rows = [(f"{NASTY[n % 5 % 4]} text {n}", NASTY[n % 5 % 4]) for n in range(100)]
    pd.DataFrame(rows, columns=["body", "tag"]).to_csv(folders["text"] / "=a_b&.csv", sep=";")
    for number in range(40):
        (own := folders["images"] / "in" / NASTY[number % 4]).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (7, 6), (number, 60 * (number % 4), 0)).save(own / f"{number}.png")
    few = {"evaluation": {"samples": 2}}
    options = {
        "translation": (["--train", *files], {}),
        "text": (["--train", folders["text"] / "=a_b&.csv", "--columns", "body", "tag"], few),
        "images": (["--train", folders["images"] / "in"], few),
    }
    return {
        task: init_and_run(folders[task], "--task", task, *words, **changes)
        for task, (words, changes) in options.items()
    }


def enter_copy(project):
    """With its data, which lies beside it."""
    shutil.copytree(project.parent, "copy")
    os.chdir("copy/project")


@pytest.fixture
def enter(projects, monkeypatch):
    return lambda task: monkeypatch.chdir(projects[task][0])


def test_init_reports_what_it_found(projects):
    said = projects["translation"][1]
    assert "20 valid, 20 test" in said and "1 with a blank side" in said
    assert "nl: " in said and "also in the training data: 0 valid, 0 test" in said
    assert "4 classes: <script> 40.0%, " in projects["text"][1]
    assert "brought to 8 × 8 pixels" in projects["images"][1]
    shown = r"text \(column body\) += 1 \+ 1 text \S+\n +label \(column tag\) +=1\+1\n"
    assert re.search(shown, projects["text"][1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["translation", "--train", "a.txt", "b.txt"], "name the two languages"),
        (["translation", "--train", "a.en", "absent.de"], "absent.de cannot be read"),
        (["translation", "--train", "a.en", "a.de"], r"a\.en has 2 lines but .*a\.de has 1"),
        (["translation", "--train", "a.en", "a.de", "--test", "a.de", "a.en"], "en file first"),
        (
            ["translation", "--train", "eng.dev", "deu.dev", "--test", "de.t", "en.t"],
            "eng file first",
        ),
        (["translation", "--train", "a.en", "de.csv", "--languages", "en", "de"], "csv is a table"),
        (["text", "--train", "a.en", "a.de"], "--train takes 1 here"),
        (["text", "--train", "a.en"], "has no columns 'text' and 'label'"),
        (["images", "--train", "a.en"], "must be a folder"),
    ],
)
def test_init_refuses_bad_data_and_leaves_nothing(in_tmp_path, options, message):
    Path("a.en").write_text("a\nb\n")
    Path("a.de").write_text("a\n")
    Path("de.csv").write_text("a\nb\n")
    with pytest.raises(SystemExit, match=message):
        command("init", "new", "--task", *options)
    assert not Path("new").exists()


def test_init_never_overwrites_a_config(projects):
    with pytest.raises(SystemExit, match=r"config\.yaml exists"):
        command("init", projects["text"][0] / "absent/..", "--task", "text", "--train", "x")


@pytest.mark.parametrize("gpu", [False, True])
@pytest.mark.parametrize("task", sizing.MODELS_FROM)
def test_less_data_gets_more_epochs(task, gpu):
    machine, epochs = sizing.Machine(2, gpu), []
    for count in (100, 20_000, 5_000_000):
        facts = {"counts": {"train": count}, "lengths": {"x": {"mean": 15}, "y": {"mean": 15}}}
        facts |= {"classes": ["a", "b"], "shape": [3, 8, 8]}
        block = sizing.fit(sizing.starting_block(task, {}, machine), facts, machine)
        epochs.append(block["primal"]["training"]["epochs"])
    assert epochs[0] > epochs[1] > epochs[2] >= 1


def test_the_vocabulary_has_room_for_a_large_alphabet():
    assert sizing.subword_settings([("a", "b")]) == {"vocabulary": 5000, "max_length": 100}
    pairs = (("a", chr(0x4E00 + n)) for n in range(6000))
    assert sizing.subword_settings(pairs)["vocabulary"] == 8000


def test_init_fits_max_length_to_the_data(in_tmp_path):
    rows = [(f"name[{n}], " * 60, f"word{n}") for n in range(40)]
    pd.DataFrame(rows, columns=["mr", "ref"]).to_csv("t.csv")
    options = ["--train", "t.csv", "--columns", "mr", "ref"]
    said = "\n".join(command("init", "project", "--task", "translation", *options))
    settings = yaml.safe_load(Path("project/config.yaml").read_bytes())["mine"]
    assert "over max_length" not in said and 120 <= settings["data"]["max_length"] <= 200
    assert "mr (column mr)    ▁name [" in said and settings["dsl"]["training"]["batch_tokens"]


def test_a_project_moves_with_its_data(projects, in_tmp_path):
    shutil.copytree(projects["translation"][0].parent, "moved")
    with contextlib.chdir("moved/project"):
        files = yaml.safe_load(Path("config.yaml").read_bytes())["mine"]["data"]["files"]
        assert files == {"train": ["../train.EN", "../train.nl"]}
        assert command("status")[-1].startswith("Report: ")


def test_predict_gives_the_evaluated_output_line_for_line(enter):
    enter("translation")
    for side, role, options in (("x", "primal", []), ("y", "dual", ["--dual"])):
        lines = read_lines(Path(f"results/small/work/mine/prepare/data/test.{side}.txt"))
        expected = read_lines(Path(f"results/small/predictions/mine/dsl-seed1-{role}-test.txt"))
        text = "\ufeff" + "\r\n".join([lines[0], " ", *lines[1:]])
        found = command("predict", "mine", "--arm", "dsl", *options, text=text)
        assert found == [expected[0], "", *expected[1:]]
        reranked = Path(f"results/small/predictions/mine/dsl-seed1-{role}-test.dual_inference.txt")
        options += ["--arm", "dsl", "--dual-inference"]
        assert command("predict", "mine", *options, text="\n".join(lines)) == read_lines(reranked)
    assert command("predict", "mine") == []


@pytest.mark.parametrize("inference", ["--no-dual-inference", "--dual-inference"])
def test_nbest_ranks_the_beam_that_predict_chooses_from(enter, inference):
    enter("translation")
    first, second = read_lines(Path("results/small/work/mine/prepare/data/test.x.txt"))[:2]
    words, text = (
        ["predict", "mine", "--arm", "dsl", "--beam", 4, inference],
        f"{first}\n\n{second}",
    )
    rows = [line.split("\t") for line in command(*words, "--nbest", 3, text=text)]
    assert [row[:2] for row in rows] == [[number, rank] for number in "13" for rank in "123"]
    assert [rows[0][3], "", rows[3][3]] == command(*words, text=text)
    scores = np.array([float(row[2]) for row in rows]).reshape(2, 3)
    assert (np.diff(scores) <= 0).all() and (scores[:, 0] > scores[:, 2]).all()


def test_the_beam_widens_to_hold_the_nbest(enter):
    enter("translation")
    assert len(command("predict", "mine", "--nbest", 20, text="a b")) == 20


def test_a_classifiers_nbest_are_its_labels_with_their_log_probabilities(enter):
    enter("text")
    model = dualsl.load(MODELS / "dsl-seed1")
    (candidates,) = model.nbest(["some text"], 10)
    labels, scores = zip(*candidates, strict=True)
    assert sorted(labels) == sorted(NASTY) and labels[0] == model.predict(["some text"])[0]
    expected = model.score(["some text"] * 4, labels).log_py_given_x.tolist()
    assert scores == pytest.approx(expected, abs=1e-5)


def test_results_gives_the_figures_of_the_verdicts_table(projects):
    folder = projects["text"][0]
    metrics, verdicts = dualsl.results(folder)
    assert len(metrics) == len(read_metrics(folder, "small"))
    losses = metrics.query("model == 'dual' and split == 'test' and metric == 'perplexity'")
    control, dsl = losses.set_index("arm")["value"][["control", "dsl"]]
    line = verdicts.query("model == 'dual' and metric == 'perplexity' and arm == 'dsl'").squeeze()
    assert (line["value"], line["against"], line["gain"]) == (dsl, "control", control - dsl)
    assert line["verdict"] == "too few seeds to tell" and math.isnan(line["margin"])
    with pytest.raises(dualsl.UserError, match="has no results"):
        dualsl.results(folder.parent)


def test_run_brings_a_project_up_to_date_or_raises_its_error(projects, in_tmp_path):
    shutil.copytree(projects["text"][0].parent, "copy")
    expected = sorted(dualsl.results("copy/project").metrics["value"])
    Path("copy/project/results/small/metrics.csv").unlink()
    assert sorted(dualsl.run("copy/project", ["--cores", "1"]).metrics["value"]) == expected
    with pytest.raises(dualsl.UserError, match="unknown preset 'smal'"):
        dualsl.run("copy/project", ["--config", "preset=smal"])


def test_predict_uses_the_best_arm_on_validation_and_says_so(enter, capsys):
    enter("text")
    rows = read_metrics(".", "small").query(
        "split == 'valid' and metric in ['error', 'perplexity']"
    )
    table = rows[rows["model"].isin(["primal", "dual"])].pivot(
        index="arm", columns="model", values="value"
    )
    assert command("predict", "mine", text="some text\n")[0] in NASTY
    assert (
        f"{table.sort_values(['primal', 'dual']).index[0]}-seed1, since no other way"
        in capsys.readouterr().err
    )


def test_predict_answers_before_its_input_ends(enter):
    enter("text")
    words = [sys.executable, "-m", "dualsl", "predict", "mine"]
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for count in (1, 3000):
            process.stdin.write(b"one\n" * count)
            assert all(process.stdout.readline().decode().strip() in NASTY for _ in range(count))
        process.stdin.close()
    assert process.returncode == 0


def test_images_in_and_out(enter, tmp_path):
    enter("images")
    (tmp_path / "00001.png").write_text("mine")
    first, blank, second = command(
        "predict", "mine", "--dual", "--out", tmp_path, text="a|b\n\n=1+1\n"
    )
    assert (Path(first).name, blank, Image.open(second).size) == ("00002.png", "", (8, 8))
    assert (tmp_path / "00001.png").read_text() == "mine"
    assert command("predict", "mine", text=first)[0] in NASTY


@pytest.mark.parametrize(
    ("task", "words", "text", "message"),
    [
        (
            "translation",
            ["predict", "mine"],
            "a\n" + "b " * 1001,
            "input, line 2: .* over the limit",
        ),
        ("translation", ["predict", "mine"], b"a\n\xe9\n", "line 2: not UTF-8"),
        ("translation", ["predict", "mine"], "a" * 10**7, "line 1: longer than the limit"),
        ("translation", ["predict", "mine", "--beam", "0"], "a", "holds 1 to 200"),
        ("translation", ["predict", "mine", "--beam", "2", "--nbest", "3"], "a", "Widen it"),
        ("text", ["predict", "mine", "--beam", "2"], "a", "has no beam"),
        ("text", ["predict", "mine", "--dual", "--nbest", "2"], "a|b", "rank their candidates"),
        ("translation", ["predict", "mien"], "", "Did you mean 'mine'"),
        ("translation", ["predict", "mine", "--seed", "7"], "", "unknown seed '7'"),
        ("translation", ["predict", "results/small"], "", "not a finished model"),
        ("translation", ["score", "mine"], "a\tb\nc\n", "line 2: 0 tabs"),
        ("text", ["predict", "mine", "--dual"], "\nab\n", "line 2: unknown class 'ab'"),
        ("text", ["score", "mine"], "\n\ntext\tab\n", "line 3: unknown class 'ab'"),
        ("images", ["predict", "mine"], "absent.png", "line 1: absent.png cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_bad_input(enter, task, words, text, message):
    enter(task)
    with pytest.raises(SystemExit, match=message):
        command(*words, text=text)


@pytest.mark.parametrize(
    ("words", "good", "bad"),
    [
        (["predict", "mine"], b"a\n\nb\n", b"\xe9\nc\n"),
        (["predict", "mine"], b"a\n\nb\n", b"b " * 1001 + b"\n\xe9\n"),
        (["score", "mine"], b"a\tb\n\nb\ta\n", b"a\t" + b"b " * 1001 + b"\nno tab\n"),
    ],
    ids=["encoding", "length", "score"],
)
def test_the_lines_before_a_bad_one_are_answered(enter, words, good, bad):
    enter("translation")
    with pytest.raises(SystemExit, match="line 4") as failure:
        command(*words, text=good + bad)
    assert failure.value.output == command(*words, text=good) and len(failure.value.output) == 3


def test_overlap_is_stated_beside_the_verdict_and_training_data_is_no_test(projects, in_tmp_path):
    enter_copy(projects["text"][0])
    config = yaml.safe_load(Path("config.yaml").read_bytes())
    train = config["mine"]["data"]["files"]["train"]
    rows = pd.read_csv(train, sep=";")
    pd.concat([rows[:20], rows[:30].assign(body="new")]).to_csv("test.csv")
    files = {"valid": train, "test": "test.csv"}
    run_in_process(**merge(config, {"mine": {"data": {"files": files}}}))
    opening = Path("results/small/report.html").read_text("utf-8").partition("<h2>")[0]
    assert "20 of the 50 test examples share a text with the training data" in opening
    assert "20 of the 50 test examples share a text with the validation data" in opening
    with pytest.raises(dualsl.UserError, match=r"&\.csv: 90 of the 100 test examples are in"):
        run_in_process(**merge(config, {"mine": {"data": {"files": {"test": train}}}}))


def test_what_a_start_model_trained_on_is_found_in_a_larger_test_set(projects, in_tmp_path):
    enter_copy(projects["text"][0])
    config = yaml.safe_load(Path("config.yaml").read_bytes())
    run_in_process(**merge(config, {"mine": {"data": {"held_out": 5}}}))
    shutil.copytree(MODELS / "baseline-seed1", "earlier")
    assert "preview" not in read_json(Path("earlier/data.json"))
    run_in_process(**merge(config, {"mine": {"start": {"primal": "earlier"}}}))
    opening = Path("results/small/report.html").read_text("utf-8").partition("<h2>")[0]
    assert "5 of the 10 test examples share a text with what the `start` model" in opening


def test_score_gives_the_reports_duality_loss(enter):
    enter("translation")
    files = [f"results/small/work/mine/prepare/data/test.{side}.txt" for side in "xy"]
    lines = command("score", "mine", *files, "--arm", "control")
    log_px, primal, log_py, dual, gaps = np.loadtxt(lines).T
    assert gaps == pytest.approx(log_px + primal - log_py - dual, abs=1e-3)
    rows = read_metrics(".", "small").query(
        "arm == 'control' and split == 'test' and metric == 'duality'"
    )
    assert (gaps**2).mean() == pytest.approx(rows["value"].item(), rel=1e-3)


def test_the_marginal_of_labels_is_their_frequency(enter):
    enter("text")
    common, blank, rare = command("score", "mine", text="a\t<SCRIPT>\n\na\ta|b\n")
    assert blank == ""
    shares = [math.exp(float(line.split("\t")[2])) for line in (common, rare)]
    assert shares == pytest.approx([0.4, 0.2], abs=1e-3)


@pytest.mark.parametrize(
    ("task", "value"), [("translation", "a b"), ("text", "a b"), ("images", Image.new("L", (3, 3)))]
)
def test_a_copied_model_needs_nothing_else(projects, in_tmp_path, task, value):
    shutil.copytree(projects[task][0] / MODELS / "dsl-seed1", "copy")
    model = dualsl.load("copy")
    output, blank = model.predict([value, ""])
    assert blank == "" and model.score([value], [output]).gap.isfinite().all()
    assert not any(
        str(projects[task][0].parent) in path.read_text("utf-8")
        for path in Path("copy").glob("*.json")
    )
    spoil(Path("copy/dual.safetensors"))
    with pytest.raises(dualsl.UserError, match="copy is damaged"):
        dualsl.load("copy").predict([output or "a"], dual=True)


@pytest.mark.parametrize("task", ["text", "images"])
def test_users_text_stays_text(enter, task):
    enter(task)
    results = Path("results/small")
    page = (results / "report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "<script>" not in page
    tables = {
        end: "".join(path.read_text("utf-8") for path in results.glob(f"tables/*.{end}"))
        for end in ("md", "tex")
    }
    assert (
        r"a\|b" in tables["md"] and "<script>" not in tables["md"] and "Paper" not in tables["md"]
    )
    assert r"50\% \& \$x\_1" in tables["tex"] and "$x_1" not in tables["tex"]
    for path in [*results.glob("tables/*.csv"), results / "metrics.csv"]:
        assert not pd.read_csv(path, dtype=str).stack().str.startswith("=").any()


def test_a_finished_model_as_the_start_keeps_its_weights_and_vocabulary(projects, in_tmp_path):
    enter_copy(projects["translation"][0])
    shutil.copytree(MODELS / "dsl-seed1", "earlier")
    config = yaml.safe_load((projects["translation"][0] / "config.yaml").read_bytes())
    changes = {
        "start": {"primal": "earlier"},
        "data": {"held_out": 5},
        "primal": {"model": {"hidden": 3}},
    }
    run_in_process(**merge(config, {"mine": changes}))
    for name in ("primal.safetensors", "vocabulary.y.txt", "vocabulary.x.model"):
        assert (MODELS / "baseline-seed1" / name).read_bytes() == Path("earlier", name).read_bytes()
    assert read_json(MODELS / "dsl-seed1/model.json")["models"]["primal"]["hidden"] == 128
    assert "is the finished model earlier" in Path("results/small/report.html").read_text("utf-8")
    with pytest.raises(dualsl.UserError, match="earlier was trained with lowercase False"):
        run_in_process(**merge(config, {"mine": merge(changes, {"data": {"lowercase": True}})}))
    shutil.copytree("earlier", "spoilt")
    spoil(Path("spoilt/primal.safetensors"))
    with pytest.raises(dualsl.UserError, match=r"spoilt is damaged: primal\.safetensors"):
        run_in_process(**merge(config, {"mine": {"start": {"primal": "spoilt"}}}))
    spoil(Path("spoilt/vocabulary.x.txt"))
    with pytest.raises(dualsl.UserError, match=r"spoilt is damaged: vocabulary\.x\.txt"):
        dualsl.load("spoilt")
    with pytest.raises(dualsl.UserError, match="elsewhere first"):
        run_in_process(**merge(config, {"mine": {"start": {"dual": str(MODELS / "dsl-seed1")}}}))


def test_a_run_fits_the_ngrams_and_weighs_them_on_validation_data(projects):
    ngrams = dualsl.load(projects["text"][0] / MODELS / "baseline-seed1").model("primal").ngrams
    assert ngrams.scores.any() and ngrams.votes.tolist() != [0.5, 0.5]


def test_status(projects, in_tmp_path):
    enter_copy(projects["text"][0])
    said = command("status")
    assert "mine: 12 done" in said and said[-1].startswith("Report: ")
    for path in Path("results/small/work").rglob("provenance.json"):  # as on a very fast machine
        write_json(path, read_json(path) | {"seconds": 0.0})
    said = command("status", "--config", "sweep=[1,2]", "mine={dual: {optimizer: {rate: 0.1}}}")
    assert "mine: 6 done, 6 stale, 2 to run" in said and said[-1].startswith("Time left: about")
    assert "  mine: 3 jobs, because dual.optimizer.rate changed." in said


def test_the_time_left_follows_the_pace_of_finished_jobs(projects, in_tmp_path):
    enter_copy(projects["text"][0])
    for path in Path("results/small/work").rglob("provenance.json"):
        write_json(path, read_json(path) | {"seconds": 6000.0})
    settings = yaml.safe_load(Path("config.yaml").read_bytes())["mine"]
    assert {settings[stage]["training"]["batch_size"] for stage in ("primal", "dual", "dsl")} == {8}
    # A model took 100 minutes for 6 steps of 8 examples. A new λ trains two for as long, and scores
    # 20 held-out examples with each, at a third of the cost.
    minutes = round(2 * 100 + 2 * 20 / 3 * 100 / 48)
    assert f"about {minutes} min at one job" in command("status", "--config", "sweep=[1,2]")[-1]


def test_clean_keeps_what_is_asked_for_and_names_the_rest(projects, in_tmp_path):
    enter_copy(projects["text"][0])
    config = yaml.safe_load(Path("config.yaml").read_bytes())
    Path("results/bert/checkpoints/epoch-3").mkdir(parents=True)  # not ours
    weights = []
    for rate in (0.1, 0.2):
        run_in_process(**merge(config, {"mine": {"dsl": {"primal_optimizer": {"rate": rate}}}}))
        weights.append((MODELS / "dsl-seed1/primal.safetensors").read_bytes())

    def stored_weights():
        return {path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}

    with FileLock(".snakemake/dualsl/lock"), pytest.raises(SystemExit, match="a run is active"):
        command("clean")
    first, *listed = command("clean", "-n")
    assert first.startswith("Would remove 4 stored results and checkpoints, and 2 earlier models")
    assert any("mine/dual/dsl-x1-seed1" in line for line in listed)
    assert dualsl.load(listed[-1].strip()).predict(["a"])[0] in NASTY
    assert set(weights) <= stored_weights()
    assert command("clean")[1:] == listed
    assert set(weights) & stored_weights() == {weights[1]}
    assert "mine: 8 done, 4 to restore" in command("status")
    assert Path("results/bert/checkpoints/epoch-3").exists()


def test_each_set_of_weights_is_on_disk_once(projects):
    files = list((projects["text"][0] / "results").rglob("*.safetensors"))
    distinct = {path.read_bytes() for path in files}
    assert len({path.stat().st_ino for path in files}) == len(distinct) < len(files) / 2


def test_a_tied_matrix_is_stored_once(projects):
    folder = projects["translation"][0] / MODELS / "dsl-seed1"
    stored = load_file(folder / "primal.safetensors")
    network = dualsl.load(folder).model("primal").network
    assert network.output.weight is network.target_embedding.weight
    assert sum(own.size for own in stored.values()) == sum(
        own.numel() for own in network.parameters()
    )


def test_predict_says_when_its_model_is_out_of_date_or_missing(projects, in_tmp_path, capsys):
    enter_copy(projects["text"][0])
    command("predict", "mine")
    assert "out of date" not in capsys.readouterr().err
    (MODELS / "dsl-seed1.tgz").touch()
    config = Path("config.yaml").read_text()
    for changes in ({"evaluation": {"length": 7}}, {"marginal": {"optimizer": {"rate": 0.5}}}):
        Path("config.yaml").write_text(
            yaml.safe_dump(merge(yaml.safe_load(config), {"mine": changes}))
        )
        command("predict", "mine", "--arm", "baseline")
        assert re.search(
            f"is out of date, because .*{next(iter(changes))}", capsys.readouterr().err
        )
    Path("config.yaml").write_text(config)
    (MODELS / "dsl-seed1.tgz").unlink()
    table = Path("../=a_b&.csv")
    table.write_text(table.read_text().replace("text 1", "word 1"))
    command("predict", "mine")
    assert "out of date, because ../=a_b&.csv changed" in capsys.readouterr().err
    best = min(
        MODELS.iterdir(), key=lambda m: read_json(m / "model.json")["validation_rank"]["primal"]
    )
    shutil.rmtree(best)
    with pytest.raises(SystemExit, match="models are missing"):
        command("predict", "mine")


def test_content_decides_and_not_sizes_and_times(projects, in_tmp_path, monkeypatch):
    monkeypatch.setattr("dualsl.digests.SETTLING_NS", 0)  # so that every digest is remembered
    enter_copy(projects["images"][0])
    config = yaml.safe_load(Path("config.yaml").read_bytes())
    shutil.copytree(MODELS / "dsl-seed1", "start")
    config = merge(config, {"mine": {"start": {"dual": "start"}}})
    Path("config.yaml").write_text(yaml.safe_dump(config))
    for path in Path("../in").glob("*/*.png"):  # all of one size and time
        path.write_bytes(path.read_bytes().ljust(200, b"\0"))
        os.utime(path.rename(path.with_name(f"{int(path.stem) // 4}.PNG")).as_posix(), (1, 1))
    run_in_process(**config)
    assert command("status")[-1].startswith("Report: ")

    def swap():
        for old, new in (("a|b", "was"), ("=1+1", "a|b"), ("was", "=1+1")):
            Path("../in", old).rename(Path("../in", new))

    swap()
    assert any("because ../in changed" in line for line in command("status"))
    swap()
    assert command("status")[-1].startswith("Report: ")
    other, stat = MODELS / "control-seed1/dual.safetensors", Path("start/dual.safetensors").stat()
    Path("start/dual.safetensors").chmod(0o644)
    Path("start/dual.safetensors").write_bytes(weights := other.read_bytes())
    os.utime("start/dual.safetensors", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert any("because start changed" in line for line in command("status"))
    run_in_process(**config)
    assert (MODELS / "baseline-seed1/dual.safetensors").read_bytes() == weights


def test_init_leaves_the_test_curve_off(projects):
    config = yaml.safe_load((projects["translation"][0] / "config.yaml").read_bytes())
    assert config["mine"]["dsl"]["test_curve"] is False


@pytest.mark.parametrize("task", ["text", "images"])
def test_evaluate_reads_labelled_data_as_init_does(projects, enter, task, capsys):
    enter(task)
    if task == "text":
        given, table = "../=a_b&.csv", pd.read_csv("../=a_b&.csv", sep=";")
        inputs, labels = table["body"], table["tag"]
    else:
        given, inputs = "../in", sorted(Path("../in").glob("*/*.png"))
        labels = [path.parent.name for path in inputs]
    options = ["mine", "--arm", "baseline"]
    predicted = command("predict", *options, text="\n".join(map(str, inputs)))
    _, primal, dual = (line.split(",") for line in command("evaluate", *options, given))
    assert primal[:2] == ["primal", "error"] and dual[1] in ("perplexity", "bpd")
    assert float(primal[2]) == pytest.approx(100 * np.mean(np.array(predicted) != list(labels)))
    trained = read_json(Path("results/small/work/mine/prepare/data/data.json"))["counts"]["train"]
    assert f"Overlap: {trained} of the {len(labels)} examples" in capsys.readouterr().err
