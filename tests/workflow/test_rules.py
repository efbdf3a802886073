"""The rules as a Snakemake user meets them: the graph, the logs, `--report` and `--lint`."""

import json
import os
import re
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

import pytest

from dualsl.files import read_json
from support import ROOT, TINY, Project

pytestmark = pytest.mark.xdist_group("rules")

ARCHITECTURE = (ROOT / "docs/architecture.md").read_text("utf-8")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("rules"), TINY | {"sweep": "auto"})
    project.run()
    return project


def test_the_rules_inputs_are_all_that_the_plans_jobs_need(tmp_path):
    project = Project(tmp_path, {"sweep": "auto", "extras": ["unpaired", "cold_start"]})
    project.configure({"evaluate_together": False})
    graph = project.run("--dag")
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)', graph))
    inputs = defaultdict(list)
    for source, job in re.findall(r"(\d+) -> (\d+)", graph):
        inputs[job] += [rules[source]] * (rules[source] not in ("spec", "check_data"))
    project.run("--until", "spec")
    specs = [read_json(path) for path in tmp_path.glob("results/quick/specs/*/*/*/*.json")]
    planned = [
        (spec["step"], sorted(job.split("/")[1] for job in set(spec["needs"].values())))
        for spec in specs
    ]
    steps = {step for step, _ in planned}
    drawn = [(rule, sorted(inputs[job])) for job, rule in rules.items() if rule in steps]
    assert steps >= {"sweep", "dual", "evaluate"} and sorted(drawn) == sorted(planned)


def test_each_job_runs_the_step_of_its_rules_name_and_writes_its_log(project):
    results = project.folder / "results/quick"
    jobs = json.loads((results / "provenance.json").read_bytes())["jobs"]
    assert {job["step"] for job in jobs.values()} >= {"marginal", "baseline", "sweep", "dual"}
    for name, job in jobs.items():
        assert job["step"] == name.split("/")[1] and (results / f"logs/{name}.log").exists()
    assert "step 6/6" in (results / "logs/en-de/baseline/dual-seed1.log").read_text("utf-8")


def test_snakemakes_own_report_holds_the_tables_and_figures(project):
    project.run("--report", "snakemake.zip")
    with zipfile.ZipFile(project.folder / "snakemake.zip") as archive:
        names = {Path(name).name for name in archive.namelist()}
    assert names >= {"metrics.csv", "table1_bleu.csv", "figure1a_en-de.png"}


def test_lint_finds_only_what_the_docs_explain(project):
    findings = re.findall(r"^ +\* (.*?)\.?:$", project.run("--lint", succeeds=False), re.MULTILINE)
    assert findings and [finding for finding in findings if finding not in ARCHITECTURE] == []


def test_the_docs_show_todays_rule_graph():
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    graph = subprocess.check_output([ROOT / "scripts/rule_graph.sh"], text=True, env=environment)
    assert "baseline --> dual" in graph and f"```mermaid\n{graph}```" in ARCHITECTURE
