"""One experiment's jobs, each with just the settings and the code that its result depends on."""

import zlib
from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from typing import Any

from dualsl.training.settings import Training
from dualsl.workflow.config import Options
from dualsl.workflow.experiment import Experiment, Stage
from dualsl.workflow.fingerprint import fingerprint
from dualsl.workflow.runs import ROLES, Run, join, list_runs
from dualsl.workflow.sources import RawData
from dualsl.workflow.spec import Spec


def seed_for(purpose: str, seed: int) -> int:
    """Separate random streams for the models of one seed."""
    return zlib.crc32(f"{purpose} {seed}".encode())


class ExperimentJobs:
    """Each method adds a job, with those that it needs, and returns its name."""

    def __init__(
        self, name: str, experiment: Experiment, options: Options, raw: RawData, results: str
    ) -> None:
        self.name, self.experiment, self.options, self.results = name, experiment, options, results
        self.specs: dict[str, Spec] = {}
        self.primals = experiment.variants or {"": experiment.primal}
        extras = experiment.extras if options.extras is None else options.extras
        self.runs = list(
            list_runs(list(self.primals), options.seeds, options.sweep, "cold_start" in extras)
        )
        settings = {"data": experiment.data.model_dump(mode="json", exclude={"files"})}
        settings |= {"label": raw.label, "stamps": raw.stamps}  # type: ignore[dict-item]
        self.data = self.add("prepare/data", "prepare", ["prepare"], settings, {})
        self.specs[self.data].files = raw.paths

    def add(
        self, job: str, step: str, modules: Iterable[str], settings: dict, needs: dict[str, str]
    ) -> str:
        task = f"dualsl.tasks.{self.experiment.task}"
        name = f"{self.name}/{job}"
        if name not in self.specs:
            modules = [f"dualsl.steps.{step}", *(f"{task}.{each}" for each in modules)]
            self.specs[name] = Spec(
                name,
                self.results,
                step,
                modules,
                fingerprint(modules),
                {"task": task, **settings},
                needs,
            )
        return name

    def stage(self, role: str, variant: str) -> Stage:
        return self.primals[variant] if role == "primal" else getattr(self.experiment, role)

    def train_alone(self, job: str, module: str, role: str, stage: Stage, seed: int) -> str:
        own = stage.model_dump(mode="json")
        settings = {
            "training": own.pop("training"),
            "learners": {role: own},
            "seed": seed_for(role, seed),
            "precision": self.options.precision,
        }
        return self.add(job, "train", [module], settings, {"data": self.data})

    def baseline(self, role: str, variant: str, seed: int) -> str:
        job = "baseline/" + join(variant if role == "primal" else "", role, f"seed{seed}")
        return self.train_alone(job, "models", role, self.stage(role, variant), seed)

    @cached_property
    def scores(self) -> str:
        """The marginals are trained and scored once, for all seeds and variants."""
        experiment = self.experiment
        needs = {"data": self.data}
        for side in experiment.learned_marginals:
            role = f"marginal_{side}"
            needs[role] = self.train_alone(
                f"marginal/{side}", "marginals", role, experiment.marginal, seed=0
            )
        limits = [self.joint_training(run).examples or 0 for run in self.runs]
        settings = {
            "model": experiment.marginal.model.model_dump(mode="json"),
            "examples": max(limits) if all(limits) else None,
        }
        return self.add("score/marginals", "score", ["marginals"], settings, needs)

    def joint_training(self, run: Run) -> Training:
        experiment = self.experiment
        return experiment.cold_start if run.cold else experiment.dsl.training

    def joint(self, run: Run) -> str:
        """A control or a DSL run. The two differ in nothing but λ."""
        dsl = self.experiment.dsl
        needs, learners = {"data": self.data}, {}
        for role in ROLES:
            stage = self.stage(role, run.variant)
            if role not in run.cold:
                needs[role] = self.baseline(role, run.variant, run.seed)
                stage = stage.model_copy(update={"optimizer": getattr(dsl, f"{role}_optimizer")})
            learners[role] = stage.model_dump(mode="json", exclude={"training"})
        settings: dict[str, Any] = {
            "training": self.joint_training(run).model_dump(mode="json"),
            "learners": learners,
            "seed": seed_for("joint", run.seed),
            "precision": self.options.precision,
            "watched": ["valid", "test"] if dsl.test_curve and not run.cold else [],
        }
        if not run.lambda_scale:
            return self.add(f"dual/{run.name}", "train", ["models"], settings, needs)
        settings["lambda_xy"] = dsl.lambda_xy * run.lambda_scale
        settings["lambda_yx"] = dsl.lambda_yx * run.lambda_scale
        needs["scores"] = self.scores
        return self.add(f"dual/{run.name}", "dual", ["models"], settings, needs)

    def trained(self, run: Run) -> dict[str, str]:
        """The job that trains each of the run's models."""
        if run.arm == "baseline":
            jobs = {role: self.baseline(role, run.variant, run.seed) for role in ROLES}
        else:
            jobs = dict.fromkeys(ROLES, self.joint(run))
        if self.experiment.judge:
            jobs["judge"] = self.baseline("judge", "", seed=0)
        return jobs

    def evaluation(self, run: Run) -> str:
        together = self.options.evaluate_together
        job = "evaluate/" + ("all" if together else run.name)
        if f"{self.name}/{job}" in self.specs:
            return f"{self.name}/{job}"
        needs, runs = {"data": self.data, "scores": self.scores}, {}
        for each in self.runs if together else [run]:
            trained = self.trained(each)
            needs |= {f"{each.name}/{role}": name for role, name in trained.items()}
            stages = {role: self.stage(role, each.variant) for role in trained}
            models = {role: stage.model.model_dump(mode="json") for role, stage in stages.items()}
            runs[each.name] = {"seed": each.seed, "models": models}
        settings = {"runs": runs, "evaluation": self.experiment.evaluation.model_dump(mode="json")}
        return self.add(job, "evaluate", ["models", "evaluate"], settings, needs)

    def summary(self) -> dict[str, Any]:
        """What the reports need to know, and which job holds each result."""
        experiment = self.experiment
        runs = [
            asdict(run)
            | {"name": run.name, "trained": self.trained(run), "evaluation": self.evaluation(run)}
            for run in self.runs
        ]
        return {
            "name": self.name,
            "task": experiment.task,
            "headline": experiment.headline,
            "data": self.data,
            "scores": self.scores,
            "runs": runs,
            "lambda_xy": experiment.dsl.lambda_xy,
            "lambda_yx": experiment.dsl.lambda_yx,
            "evaluation": experiment.evaluation.model_dump(mode="json"),
            "epochs": {role: getattr(experiment, role).training.epochs for role in ROLES}
            | {"cold_start": experiment.cold_start.epochs},
        }
