"""A job depends on the code that computes its result, and on no other."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dualsl.workflow.fingerprint import Code
from dualsl.workflow.syntax import Definition
from support import ROOT, Project, trained


def digest(code):
    return Definition(ast.parse(code).body).digest


def test_comments_docstrings_layout_annotations_and_messages_do_not_count():
    plain = "def f(a):\n  if a: raise Bad('x')\n  return 'x'"
    worded = (
        'def f( a: int, ) -> str:\n "Doc."\n log.info(a)\n if a: raise Bad(g(a))\n return "x" # y'
    )
    assert digest(plain) == digest(worded) != digest(plain.replace("if a", "if not a"))


@pytest.mark.parametrize("other", ["a = 1", "a = 0.0", "a = False", "a = None", "a = '0'", "b = 0"])
def test_any_change_of_meaning_counts(other):
    assert digest("a = 0") != digest(other)


def test_the_digest_is_the_same_on_every_python_version():
    code = "class A:\n    def f(self, x=None):\n        return f'{x:{self.style}} {x!r}'"
    assert digest(code)[:16] == "2b21c7facb79294d"


def test_planning_and_reporting_never_import_torch(in_tmp_path):
    package = ROOT / "workflow_scripts"
    patterns = ["workflow/*", "reporting/*", "tasks/*", "metrics/*", "models/built_in"]
    modules = [
        ".".join(path.relative_to(package).with_suffix("").parts)
        for pattern in patterns
        for path in package.glob(f"dualsl/{pattern}.py")
    ]
    code = f"import sys, {', '.join(modules)}{PAPERS_JOBS}sys.exit('torch' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", code], cwd=in_tmp_path) == 0


PAPERS_JOBS = """
import json
from dualsl.workflow.home import HOME
from dualsl.workflow.lifecycle import current_plan
transformer = {"architecture": "transformer", "layers": 1, "heads": 2, "attention": None}
plan = current_plan(HOME, {"preset": "paper", "en-zh": {"dual": {"model": transformer}}})
specs = [spec for spec in plan.specs.values() if spec.trains or spec.step == "prepare"]
print(json.dumps({spec.name: spec.code for spec in specs}))
"""


def fingerprints(project):
    words = [sys.executable, "-B", "-c", PAPERS_JOBS]
    return json.loads(subprocess.check_output(words, cwd=project.folder / "workflow_scripts"))


@pytest.fixture(scope="module")
def unedited(tmp_path_factory):
    return fingerprints(Project(tmp_path_factory.mktemp("code"), {}))


def changed_by(edits, unedited, folder):
    project = Project(folder, {})
    for edit in edits:
        project.edit(*edit)
    return {job for job, code in fingerprints(project).items() if code != unedited[job]}


def test_messages_titles_additions_and_unused_code_make_nothing_stale(unedited, tmp_path):
    edits = [
        ("training/settings.py", "`momentum` needs", "`momentum` requires"),
        ("data/readers/lines.py", "Put one example", "Place one example"),
        ("data/readers/lines.py", "It may be in an older", "Perhaps it is in an older"),
        ("training/loop.py", "resuming at step", "going on from step"),
        (
            "metrics/built_in.py",
            "bleu = Metric(",
            'ter = Metric("ter", nats, True)\nbleu = Metric(',
        ),
        ("metrics/built_in.py", 'title="BLEU"', 'title="tokenised BLEU"'),
        ("metrics/built_in.py", 'Metric("loss", nats,', 'Metric("loss", nats, title="nats",'),
        (
            "models/built_in.py",
            "class ResNetArchitecture(",
            'class GRU(LSTMArchitecture):\n    known_as = "gru"\nclass ResNetArchitecture(',
        ),
        ("tasks/lookup.py", '"images")', '"images", "speech")'),
        ("duality.py", "def penalties(", "def unused():\n    return 1\n\n\ndef penalties("),
        ("duality.py", "return alpha * log_py_given_x", "return 2 * alpha * log_py_given_x"),
    ]
    assert len(unedited) > 45 and not changed_by(edits, unedited, tmp_path)


@pytest.mark.parametrize(
    ("edit", "is_stale"),
    [
        (
            (
                "models/text/transformer.py",
                "class Transformer(",
                "@final\nclass Transformer(",
            ),
            lambda job: job.startswith(("en-zh/baseline/dual", "en-zh/dual/")),
        ),
        (
            ("models/text/rnnsearch.py", "torch.tanh(", "torch.sigmoid("),
            lambda job: (
                job.startswith("en-")
                and job.split("/")[1] in ("baseline", "dual")
                and "en-zh/baseline/dual" not in job
            ),
        ),
        (("duality.py", "primal_gap.square()", "primal_gap.abs()"), lambda job: "dsl-x" in job),
        (
            ("training/learner.py", "= 0.95, 1e-6", "= 0.9, 1e-6"),
            lambda job: "prepare" not in job,
        ),
        (
            ("metrics/metric.py", "higher_is_better else -1", "higher_is_better else -2"),
            lambda job: "prepare" not in job,
        ),
        (
            ("metrics/ngrams.py", "** 0.25", "** 0.5"),
            lambda job: job.startswith("en-") and job.split("/")[1] in ("baseline", "dual"),
        ),
        (
            ("data/readers/pictures.py", "def read_picture(", "@final\ndef read_picture("),
            lambda job: job == "images/prepare/data",
        ),
    ],
    ids=["transformer", "rnnsearch", "penalty", "optimiser", "metrics", "bleu", "pictures"],
)
def test_an_edit_makes_stale_exactly_the_jobs_that_run_it(unedited, tmp_path, edit, is_stale):
    assert changed_by([edit], unedited, tmp_path) == set(filter(is_stale, unedited))


def test_a_users_module_covers_its_packages_and_relative_imports(in_tmp_path):
    sources = {
        "mine.py": "import helpers, nets.model, json",
        "helpers/__init__.py": "",
        "nets/__init__.py": "",
        "nets/model.py": "from .layers import Block",
        "nets/layers.py": "from . import norms",
        "nets/norms.py": "",
        "nets/unused.py": "",
    }
    for name, text in sources.items():
        (in_tmp_path / name).parent.mkdir(exist_ok=True)
        (in_tmp_path / name).write_text(text)
    before = Code().fingerprint(["mine"])
    for name, text in sources.items():
        Path(name).write_text(f"{text}\nsize = 2")
        assert (Code().fingerprint(["mine"]) == before) == ("unused" in name), name
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("print(tweak(1))", "print(tweak(2))"),
        ("a = 1; b = a; a = 3", "a = 1; a = 3; b = a"),
    ],
)
def test_a_users_module_counts_whole_and_in_order(in_tmp_path, before, after):
    Path("mine.py").write_text(before)
    first = Code().fingerprint(["mine"])
    Path("mine.py").write_text(after)
    assert Code().fingerprint(["mine"]) != first


def test_a_star_import_is_followed(in_tmp_path):
    Path("mine.py").write_text("from dualsl import *; gap")
    assert {path.name for path in Code().digests(("mine",))} >= {"duality.py"}


def test_an_own_task_depends_on_all_that_it_reaches_as_it_runs(tmp_path):
    project = Project(tmp_path)
    shutil.copytree(ROOT / "examples/own_task", tmp_path, dirs_exist_ok=True)
    project.configure({"line": {"marginal": {"training": {"max_steps": 2}}}})
    (tmp_path / "lib/more").mkdir(parents=True)
    (helper := tmp_path / "lib/helper.py").write_text("SIZE = 1")
    (table := tmp_path / "lib/size-1.txt").write_text("3")
    module = tmp_path / "regression.py"
    module.write_text(
        module.read_text()
        + """
import importlib, os, sys
from dualsl import token_log_prob

def build(self, given, target):
    sys.path.append("lib")
    size = importlib.import_module("hel" + "per").SIZE
    assert token_log_prob
    open("debug.log", "a").write("built")
    size += len(os.listdir("lib/more")) + int(open(f"lib/size-{1}.txt", "r+").read())
    return Gaussian(given and given.name, target.name, size)

Network.build = build
"""
    )
    target = "results/quick/work/line/marginal/x"
    assert trained(project.run(target)) == {"line/marginal/x"}
    helper.write_text("SIZE = 1  # a comment")
    assert project.stale(target) == {}
    for path, text in {helper: "SIZE = 22", table: "4"}.items():
        before = path.read_text()
        path.write_text(text)
        output = project.run(target)
        assert f"lib/{path.name} changed" in output and trained(output) == {"line/marginal/x"}
        path.write_text(before)
    assert not trained(project.run(target))
    (tmp_path / "lib/more/new").touch()
    assert "because lib/more changed" in project.run("-n", target)
    project.edit(
        "library.py", "-losses.view_as(targets).sum(1)", "-losses.view_as(targets).mean(1)"
    )
    assert "the code of library.py changed" in project.run("-n", target)
