"""Edits, damage and named targets, through the command that users run."""

import json
import shutil

import pytest

from dualsl.files import read_json, write_json
from dualsl.workflow.store import result_for
from support import Project, own_project, read_metrics, spoil, trained, write_pairs

pytestmark = pytest.mark.xdist_group("staleness")

REPORT = "results/quick/report.html"
CONTROL, DSL, NEW = (f"en-de/dual/{arm}-seed1" for arm in ("control", "dsl-x1", "dsl-x3"))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = own_project(tmp_path_factory.mktemp("own"))
    assert "To train again" not in project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """Moved by a copy that keeps neither times nor links."""
    copy = Project(tmp_path)
    shutil.copytree(finished.folder, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    copy.results = tmp_path / "results/quick"
    return copy


def test_a_named_target_sees_new_data_and_says_so_first(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert "Nothing to be done" in project.run(REPORT)
    write_pairs(project.folder / "train.csv", 150)
    output = project.run(REPORT)
    assert "en-de: 6 jobs, because train.csv changed." in output[: output.index(": step ")]
    assert len(trained(output)) == 6 and "135 training" in (project.folder / REPORT).read_text()
    assert "en-de: 10 done" in project.command("status")


@pytest.mark.parametrize("rules", [["baseline"], ["spec", "baseline"]])
def test_until_needs_no_spec_and_leaves_the_next_jobs_specs(project, rules):
    project.configure({"en-de": {"data": {"held_out": 10}, "dsl": {"lambda_xy": 0.5}}})
    output = project.run("--until", *rules)
    assert len(trained(output)) == 2 and "2 jobs, because data.held_out changed" in output
    assert "Report:" not in output
    (spec,) = project.results.glob(f"specs/{DSL}/*.json")
    assert read_json(spec)["settings"]["lambdas"]["xy"] == 0.5


def test_damaged_weights_are_never_trained_on(project):
    weights = list(project.results.rglob("*.safetensors"))
    good = (project.results / "work/en-de/baseline/primal-seed1/primal.safetensors").read_bytes()
    copies = [path for path in weights if path.read_bytes() == good]
    for path in [*copies, *project.results.glob("checkpoints/files/*")]:
        spoil(path)
    output = project.run("--config", "sweep=[1,3]")
    assert "because the result of baseline/primal-seed1 is damaged" in output
    assert trained(output) == {"en-de/baseline/primal-seed1", NEW}
    assert all(path.read_bytes() == good for path in copies)


def test_what_is_damaged_or_missing_is_restored_without_training(project, finished):
    results = project.results
    spoil(results / "work/en-de/marginal/x/marginal_x.safetensors")
    (results / f"work/{DSL}/provenance.json").write_text("")
    record = read_json(path := results / "work/en-de/prepare/data/provenance.json")
    write_json(path, record | {"parts": record["parts"] | {"train": "0" * 64}})
    shutil.rmtree(results / "work/en-de/score")
    shutil.rmtree(results / "models/en-de/dsl-seed1")
    stored = result_for(results, read_json(results / f"work/{CONTROL}/provenance.json"))
    (stored / "training.json").write_text("{")
    (results / f"work/{CONTROL}/dual.safetensors").unlink()
    assert not trained(project.run())
    assert (results / "models/en-de/dsl-seed1/model.json").exists()
    assert read_metrics(project.folder).equals(read_metrics(finished.folder))
    (results / "tables/table1_bleu.tex").unlink()
    assert project.stale() == {"tables": 1, "report": 1}


def test_one_job_to_restore_beside_one_table_to_write(project):
    shutil.rmtree(project.results / "work/en-de/baseline/primal-seed1")
    (project.results / "tables/table1_bleu.csv").unlink()
    assert not trained(project.run()) and project.stale() == {}


def test_a_renamed_file_changes_only_the_reports(project):
    (project.folder / "train.csv").rename(project.folder / "corpus.csv")
    project.configure({"en-de": {"data": {"files": {"train": "corpus.csv"}}}})
    assert set(project.stale()) == {"collect", "tables", "figures", "report"}
    project.run()
    assert "own data (corpus.csv)" in (project.folder / REPORT).read_text()
    assert not (project.results / "earlier-models").exists()


def test_another_test_set_trains_nothing(project):
    write_pairs(project.folder / "test.csv", 30, first=250)
    output = project.run()
    assert not trained(output) and "To train again" not in output
    assert "30 test examples" in (project.folder / REPORT).read_text()


def as_if_trained_on_a_gpu(results):
    for path in results.glob("work/*/*/*/provenance.json"):
        if (record := read_json(path))["hardware"]:
            shutil.rmtree(result_for(results, record).parent)
            write_json(path, record | {"hardware": "cuda-bf16", "precision": "bf16"})


def test_on_other_hardware_only_a_new_arm_makes_its_comparison_run_again(project):
    as_if_trained_on_a_gpu(project.results)
    on_a_cpu = ["--resources", "gpu=0"]
    assert not trained(project.run(*on_a_cpu))
    output = project.run(*on_a_cpu, "--config", "sweep=[1,3]")
    assert trained(output) == {CONTROL, DSL, NEW}
    assert "2 jobs, because compared arms must run alike" in output
    jobs = json.loads((project.results / "provenance.json").read_bytes())["jobs"]
    (kind,) = {jobs[name]["hardware"] for name in (CONTROL, DSL, NEW)}
    assert kind.startswith("cpu") and jobs["en-de/marginal/x"]["hardware"] == "cuda-bf16"
    assert "Nothing to be done" in project.run(*on_a_cpu, "--config", "sweep=[1,3]")


def test_naming_the_precision_that_was_used_trains_nothing(project):
    used = read_json(project.results / f"work/{DSL}/provenance.json")["precision"]
    assert project.stale("--config", f"precision={used}") == {}
    other = "fp32" if used == "bf16" else "bf16"
    assert "6 jobs, because precision changed" in project.run(
        "-n", "--config", f"precision={other}"
    )
    first = read_metrics(project.folder)
    project.run("--config", f"precision={other}")
    assert project.command("clean").startswith("Removed 0 stored")
    assert not trained(project.run()) and read_metrics(project.folder).equals(first)


def test_clean_removes_a_dropped_seed(project):
    project.run("--config", "seeds=[1,2]")
    project.run()
    said = project.command("clean")
    assert "and 3 earlier models" in said and "quick: en-de/dual/control-seed2, of " in said
    assert {path.suffix for path in project.results.rglob("*seed2*")} == {".log"}
    assert project.stale() == {}
