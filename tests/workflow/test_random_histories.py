"""Whatever users do to a project, the plain command gives a fresh run's figures, and trains only
what it no longer has. For a long run: `HISTORIES=4 STEPS=40 pytest -s` with this file.
"""

import os
import random
import shutil
from contextlib import suppress

import pytest

from support import own_project, spoil, trained, write_pairs

HISTORIES, STEPS = int(os.environ.get("HISTORIES", 1)), int(os.environ.get("STEPS", 2))
CHOICES = {
    "primal_rate": [0.03, 0.02],
    "marginal_rate": [0.03, 0.02],
    "sweep": [(1,), (1, 3), (3,)],
    "seeds": [(1,), (2, 1)],
    "pairs": [200, 150],
    "first_test_pair": [200, 230],
    "activation": ["torch.tanh(", "torch.sigmoid("],
}


def results_needed(state):
    """Each training job, with all that its result depends on."""
    jobs = {f"marginal/{side}": [state["marginal_rate"]] for side in "xy"}
    translators = [state["activation"], state["primal_rate"]]
    for seed in state["seeds"]:
        jobs[f"baseline/primal-seed{seed}"] = jobs[f"dual/control-seed{seed}"] = translators
        jobs[f"baseline/dual-seed{seed}"] = translators[:1]
        for scale in state["sweep"]:
            jobs[f"dual/dsl-x{scale}-seed{seed}"] = [*translators, state["marginal_rate"]]
    return {f"en-de/{job}": (job, state["pairs"], *causes) for job, causes in jobs.items()}


class Study:
    """A project, and an independent account of the results that it must still have."""

    def __init__(self, folder, state):
        self.project, self.results = own_project(folder), folder / "results/quick"
        self.network = folder / "workflow_scripts/dualsl/models/text/rnnsearch.py"
        self.source, self.name = self.network.read_text(), "train.csv"
        self.states, self.in_work, self.in_store = [], {}, set()
        self.become(state)

    def become(self, state):
        self.states.append(state)
        write_pairs(self.project.folder / self.name, state["pairs"])
        write_pairs(self.project.folder / "test.csv", 20, state["first_test_pair"])
        self.network.write_text(self.source.replace("torch.tanh(", state["activation"], 1))
        own = {
            role: {"optimizer": {"rate": state[f"{role}_rate"]}} for role in ("primal", "marginal")
        }
        own["data"] = {"files": {"train": self.name}}
        lists = {name: list(state[name]) for name in ("sweep", "seeds")}
        self.project.configure(lists | {"en-de": own})

    def run(self, *arguments, state=None, only=""):
        needed = self.last_asked = results_needed(state or self.states[-1])
        had = self.in_store | set(self.in_work.values())
        output = self.project.run(*arguments)
        assert not {needed[job] for job in trained(output)} & had, output
        for job, result in needed.items():
            if only in job and self.in_work.get(job) != result:
                self.in_store |= {result, self.in_work.get(job)}
                self.in_work[job] = result
        return output

    def metrics(self):
        return (self.results / "metrics.csv").read_bytes()

    # What users do.

    def edit(self, draw):
        name = draw.choice(sorted(CHOICES))
        others = [value for value in CHOICES[name] if value != self.states[-1][name]]
        self.become(self.states[-1] | {name: draw.choice(others)})
        return name

    def revert(self, draw):
        self.become(draw.choice(self.states))

    def rename(self, draw):
        (self.project.folder / self.name).unlink()
        self.name = f"corpus{draw.randrange(1000)}.csv"
        self.become(self.states[-1])

    def delete(self, draw):
        job = draw.choice(sorted(results_needed(self.states[-1])))
        others = ["checkpoints", "work", "models", "specs", "metrics.csv", "../../.snakemake"]
        target = draw.choice([f"work/{job}", "work/en-de/prepare", *others])
        with suppress(FileNotFoundError):
            path = self.results / target
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.in_work = {j: r for j, r in self.in_work.items() if not f"work/{j}".startswith(target)}
        if target == "checkpoints":
            self.in_store.clear()
        return target

    def damage(self, draw):
        folders = ["work/*/*/*/*", "models/*/*/*", "tables/*", "checkpoints/*/result/*"]
        files = sorted(self.results.glob(draw.choice(folders)))
        if not (files := [path for path in files if not path.name.startswith(".")]):
            return None
        path = draw.choice(files)
        for job, result in list(self.in_work.items()):
            if any(map(path.samefile, (self.results / "work" / job).glob("*"))):
                del self.in_work[job]
                if path.suffix == ".safetensors":  # its one file on disk
                    self.in_store.discard(result)
        if "checkpoints" in path.parts:  # which result it is, is not known here
            self.in_store &= set(self.in_work.values()) if path.suffix != ".json" else set()
        spoil(path)
        return path.relative_to(self.results)

    def name_a_target(self, draw):
        if draw.random() < 0.5:
            self.run("results/quick/report.html")
        else:
            self.run("--until", "baseline", only="/baseline/")

    def override(self, draw):
        sweep = draw.choice(CHOICES["sweep"])
        self.run("--config", f"sweep={list(sweep)}", state=self.states[-1] | {"sweep": sweep})

    def clean(self, draw):
        assert self.project.command("clean").startswith("Removed")
        needed = results_needed(self.states[-1])
        asked = needed.keys() | self.last_asked.keys()  # any other seed or λ was dropped
        self.in_work = {job: result for job, result in self.in_work.items() if job in asked}
        self.in_store &= {*needed.values(), *self.in_work.values()}


ACTIONS = [
    "edit",
    "edit",
    "revert",
    "rename",
    "delete",
    "damage",
    "name_a_target",
    "override",
    "clean",
]


@pytest.fixture(scope="module")
def fresh_metrics(tmp_path_factory):
    known = {}

    def metrics(state):
        if (key := tuple(state.values())) not in known:
            study = Study(tmp_path_factory.mktemp("fresh"), state)
            study.run()
            known[key] = study.metrics()
        return known[key]

    return metrics


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_any_history_ends_as_a_fresh_run_would(tmp_path, fresh_metrics, seed):
    draw = random.Random(seed)
    study = Study(tmp_path, {name: values[0] for name, values in CHOICES.items()})
    study.run()
    for step in range(STEPS):
        for action in draw.choices(ACTIONS, k=draw.randint(1, 3)):
            print(step, action, getattr(study, action)(draw) or "")
        study.run()
        assert study.metrics() == fresh_metrics(study.states[-1])
    assert "Nothing to be done" in study.run()
