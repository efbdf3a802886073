"""The workflow as users run it, on a very small configuration."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
import torch
from filelock import FileLock

from dualsl.tasks.stages import merge
from support import TINY, Project, read_metrics, trained

pytestmark = pytest.mark.xdist_group("snakemake")

REPORTS = {"collect": 1, "tables": 1, "figures": 1, "report": 1}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("first") / "my project")
    project.output = project.run("--resources", "gpu=1")
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A finished project that has been moved."""
    copy = Project(tmp_path / "my copy")
    shutil.copytree(finished.folder, copy.folder, dirs_exist_ok=True)
    return copy


def test_one_command_makes_everything(finished):
    results = finished.folder / "results/quick"
    assert len(trained(finished.output)) == 6
    assert finished.output.count("No GPU was found") == (not torch.cuda.is_available())
    assert f"Report: {results / 'report.html'}" in finished.output
    assert "preset=small" in finished.output and "too few seeds to tell" in finished.output
    (log,) = finished.folder.glob(".snakemake/log/*.log")
    assert "Finished jobid" in log.read_text("utf-8") and "Finished jobid" not in finished.output
    for pattern in ("table1_*", "table3_*", "table7_*"):
        assert {path.suffix for path in results.glob(f"tables/{pattern}")} == {
            ".md",
            ".csv",
            ".tex",
        }
    assert len(list(results.glob("figures/figure1[ab]_en-de.p[nd][gf]"))) == 4


def test_touching_commenting_or_changing_resources_reruns_nothing(project):
    for name in ("Snakefile", "config.yaml", "presets/quick.yaml"):
        (project.folder / name).touch()
    project.edit("models/text/rnnsearch.py", "class RNNSearch", "# A note.\nclass RNNSearch")
    assert "Nothing to be done" in project.run("--resources", "gpu=1")
    changed = [
        "--cores",
        "2",
        "--resources",
        "gpu=0",
        "--config",
        "threads=2",
        "checkpoint_seconds=5",
    ]
    assert project.stale(*changed) == {}


def test_a_new_lambda_trains_that_arm_alone_and_going_back_trains_nothing(project):
    before = read_metrics(project.folder)
    assert project.stale("--config", "sweep=[1,3]") == {"dual": 1, "evaluate": 1, **REPORTS}
    assert trained(project.run("--config", "sweep=[1,3]")) == {"en-de/dual/dsl-x3-seed1"}
    assert set(read_metrics(project.folder)["lambda_scale"]) == {0, 1, 3}
    assert trained(project.run()) == set()
    assert read_metrics(project.folder).equals(before)


def test_editing_a_plot_redraws_only(project):
    project.edit("reporting/curves.py", "#0072B2", "#000000")
    assert project.stale() == {"figures": 1, "report": 1}


def test_editing_the_page_template_rewrites_only_the_page(project):
    project.edit("reporting/report.html.j2", "#fff3d6", "#ffffff")
    assert project.stale() == {"report": 1}


def test_editing_the_model_retrains_it_but_not_the_marginals(project):
    project.edit("models/text/rnnsearch.py", "torch.tanh(", "torch.sigmoid(")
    assert project.stale() == {"baseline": 2, "dual": 2, "evaluate": 1, **REPORTS}
    assert trained(project.run("--until", "baseline")) == {
        f"en-de/baseline/{role}-seed1" for role in ("primal", "dual")
    }


def test_another_experiment_leaves_the_first_alone(project):
    assert project.stale("--config", "experiments=[en-de,en-fr]")["baseline"] == 2


def test_a_change_is_seen_without_snakemakes_records(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert project.stale() == {}
    assert project.stale("--config", "en-de={evaluation: {beam: 2}}") == {"evaluate": 1, **REPORTS}


def test_a_second_run_is_told_that_one_is_active(project):
    with FileLock(project.folder / ".snakemake/dualsl/lock"):
        output = project.run("--config", "sweep=[2]", succeeds=False)
    assert "another run is active" in output
    assert project.stale() == {}


def test_a_bad_config_is_one_line(tmp_path):
    output = Project(tmp_path).run("--config", "seedz=1", succeeds=False)
    assert "Error: config: unknown setting 'seedz'. Did you mean 'seeds'?" in output


def test_bad_data_stops_every_experiment_before_training(tmp_path):
    (tmp_path / "a.en").write_text("one\ntwo\n")
    (tmp_path / "a.fr").write_text("un\n")
    files = {split: ["a.en", "a.fr"] for split in ("train", "valid", "test")}
    broken = {
        "experiments": ["en-de", "en-fr"],
        "en-fr": {"data": {"corpus": "files", "files": files}},
    }
    output = Project(tmp_path, merge(TINY, broken)).run("-c2", "--keep-going", succeeds=False)
    assert "Error: en-fr/prepare/data: a.en has 2 lines but a.fr has 1" in output
    assert not trained(output)


@pytest.mark.parametrize("scratch", [None, "too long for a socket" * 5])
def test_a_job_that_fails_in_training_ends_the_run_with_its_message(tmp_path, monkeypatch, scratch):
    if scratch:
        (tmp_path / scratch).mkdir()
        monkeypatch.setenv("TMPDIR", str(tmp_path / scratch))
    exploding = {"en-de": {"primal": {"optimizer": {"name": "sgd", "rate": 1e38, "clip": None}}}}
    output = Project(tmp_path, merge(TINY, exploding)).run("-c2", succeeds=False)
    *_, message, log = output.splitlines()
    assert message.startswith("Error: en-de/baseline/primal-seed1: the ")
    assert output.count("Lower its optimizer's `rate`") == output.count("Error") == 1
    assert "Lower its" in (tmp_path / log.removeprefix("Its log: ")).read_text("utf-8")


def test_ctrl_c_saves_a_checkpoint_that_the_next_run_resumes(tmp_path):
    endless = {"en-de": {"marginal": {"training": {"epochs": 10**6, "max_steps": None}}}}
    project = Project(tmp_path, merge(TINY, endless) | {"checkpoint_seconds": 1})
    for sign in ("stopped at step", "resuming at step"):
        before = set(tmp_path.glob("results/quick/checkpoints/*/step-*.pt"))
        # Named, since Snakemake starts the two marginals in no fixed order.
        process = project.start("results/quick/work/en-de/marginal/x", start_new_session=True)
        while set(tmp_path.glob("results/quick/checkpoints/*/step-*.pt")) <= before:
            assert process.poll() is None, process.communicate()[0]
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=120)[0]
        assert sign in output and "Traceback" not in output, output


def jobs_of(process):
    """The processes below Snakemake's, parents first."""
    return psutil.Process(process.pid).children(recursive=True)


@pytest.mark.parametrize(
    ("importing", "seconds"), [("dualsl.steps", 0.01), ("forkserver", 0.01), ("forkserver", 0.5)]
)
def test_ctrl_c_while_a_step_imports_is_one_line(tmp_path, importing, seconds):
    process = Project(tmp_path).start(start_new_session=True)
    found = False
    while not found:
        assert process.poll() is None, process.communicate()[0]
        with suppress(psutil.Error):
            found = any(
                importing in " ".join(job.cmdline()) and job.cpu_times().user > seconds
                for job in jobs_of(process)
            )
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate(timeout=120)[0]
    assert output.count("Interrupted. The same command") == 1 and "Traceback" not in output, output


def test_a_job_that_is_killed_gets_a_hint(tmp_path):
    endless = {"en-de": {"marginal": {"training": {"epochs": 10**6, "max_steps": None}}}}
    process = Project(tmp_path, merge(TINY, endless) | {"checkpoint_seconds": 0}).start()
    while not any(tmp_path.glob("results/quick/checkpoints/*/step-*.pt")):
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.1)
    jobs_of(process)[-1].kill()
    output = process.communicate(timeout=120)[0]
    assert "it was killed, most likely for lack of memory. Run fewer" in output.splitlines()[-1]


def test_kills_at_random_moments_change_nothing(finished, tmp_path):
    project = Project(tmp_path, TINY | {"checkpoint_seconds": 0})
    moments = random.Random(0)
    for _ in range(2):
        process = project.start("--cores", "2", start_new_session=True, stdout=subprocess.DEVNULL)
        time.sleep(moments.uniform(3, 9))
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    project.run("--cores", "2")
    assert read_metrics(tmp_path).equals(read_metrics(finished.folder))
