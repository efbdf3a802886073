"""One experiment's jobs, each with just the settings and the code that its result depends on."""

import zlib
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from dualsl.tasks.lookup import module_name
from dualsl.training.settings import Optimizer, Training
from dualsl.workflow.config import Options
from dualsl.workflow.experiment import Experiment, Further, Plus, Stage
from dualsl.workflow.fingerprint import fingerprint
from dualsl.workflow.runs import METHODS, PLUS, ROLES, Run, join, list_runs
from dualsl.workflow.sources import RawData
from dualsl.workflow.spec import Spec
from dualsl.workflow.starts import read_starts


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
        possible: list[str] = list(filter(experiment.can_run, extras))
        sweep = experiment.scales(options.sweep)
        self.runs = list(list_runs(list(self.primals), options.seeds, sweep, possible))
        self.starts = read_starts(name, experiment, results)
        for role, start in self.starts.items():  # the data is read as they read theirs
            raw.stamps[f"start.{role}"] = start.stamp
            raw.paths[f"start.{role}"] = str(start.folder)
        data = experiment.data.model_dump(mode="json", exclude={"files"})
        settings = {"data": data, "label": raw.label, "stamps": raw.stamps, "members": raw.members}
        self.data = self.add("prepare/data", "prepare", ["prepare"], settings, {})
        self.specs[self.data].files = raw.paths

    def add(
        self, job: str, step: str, modules: Iterable[str], settings: dict, needs: dict[str, str]
    ) -> str:
        task = self.experiment.task
        name = f"{self.name}/{job}"
        if name not in self.specs:
            modules = [f"dualsl.steps.{step}", *(module_name(task, each) for each in modules)]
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
        if role in self.starts:
            return self.starts[role].stage
        return (
            self.primals[variant]
            if role == "primal"
            else getattr(self.experiment, role.partition("_")[0])
        )

    def train_alone(self, job: str, module: str, role: str, stage: Stage, seed: int) -> str:
        own = stage.model_dump(mode="json")
        settings = {
            "training": own.pop("training"),
            "learners": {role: own},
            "seed": seed_for(role, seed),
            "precision": self.options.precision,
        }
        if module == "marginals" and self.experiment.unpaired_marginals:
            settings["unpaired_side"] = role[-1]
        return self.add(job, "train", [module], settings, {"data": self.data})

    def baseline(self, role: str, variant: str, seed: int) -> str:
        if start := self.starts.get(role):
            settings = {"role": role, "stamps": {"start": start.stamp}}
            job = self.add(f"baseline/{role}-start", "adopt", [], settings, {"data": self.data})
            self.specs[job].files = {"start": str(start.folder)}
            return job
        job = "baseline/" + join(variant if role == "primal" else "", role, f"seed{seed}")
        return self.train_alone(job, "models", role, self.stage(role, variant), seed)

    @cached_property
    def marginals(self) -> dict[str, str]:
        """They are trained and scored once, for all seeds and variants."""
        return {
            f"marginal_{side}": self.train_alone(
                f"marginal/{side}", "marginals", f"marginal_{side}", self.experiment.marginal, 0
            )
            for side in self.experiment.learned_marginals
        }

    @cached_property
    def scores(self) -> str:
        experiment = self.experiment
        needs = {"data": self.data, **self.marginals}
        limits = [self.joint_training(run).examples or 0 for run in self.runs]
        settings: dict[str, Any] = {
            "model": experiment.marginal.model.model_dump(mode="json"),
            "examples": max(limits) if all(limits) else None,
        }
        settings["truth"] = experiment.can_run("true_marginals")
        modules = ["marginals", "truth"] if settings["truth"] else ["marginals"]
        return self.add("score/marginals", "score", modules, settings, needs)

    @cached_property
    def lambdas(self) -> list[float]:
        return [self.experiment.dsl.lambda_xy, self.experiment.dsl.lambda_yx]

    def ladder(self, variant: str) -> str:
        """The job that finds an automatic sweep."""
        baselines = {role: self.baseline(role, variant, min(self.options.seeds)) for role in ROLES}
        settings = {"models": self.models(ROLES, variant), "lambdas": self.lambdas}
        needs = {"data": self.data, "scores": self.scores, **baselines}
        return self.add("score/" + join(variant, "sweep"), "sweep", ["models"], settings, needs)

    def joint_training(self, run: Run) -> Training:
        experiment = self.experiment
        return (run.cold and experiment.cold_start) or experiment.dsl.training

    def both(
        self, run: Run, training: Training, optimizers: Iterable[Optimizer]
    ) -> tuple[dict[str, Any], dict[str, str]]:
        """The settings and inputs of a run that trains the two models together."""
        needs, learners = {"data": self.data}, {}
        for role, optimizer in zip(ROLES, optimizers, strict=True):
            stage = self.stage(role, run.variant)
            if role not in run.cold:
                needs[role] = self.trained(run.start)[role]
                stage = stage.model_copy(update={"optimizer": optimizer})
            learners[role] = stage.model_dump(mode="json", exclude={"training"})
        settings: dict[str, Any] = {
            "training": training.model_dump(mode="json"),
            "learners": learners,
            "seed": seed_for("joint", run.seed),
            "precision": self.options.precision,
        }
        return settings, needs

    def further(self, run: Run) -> str:
        method: Further = getattr(self.experiment, run.arm)
        settings, needs = self.both(run, method.training, [method.optimizer] * 2)
        settings["method"] = run.arm
        settings["own"] = method.model_dump(mode="json", exclude={"training", "optimizer"})
        modules = ["models", run.arm]
        if method.needs_marginals:
            settings["marginal"] = self.experiment.marginal.model.model_dump(mode="json")
            needs |= self.marginals
            modules.append("marginals")
        return self.add(f"dual/{run.name}", "further", modules, settings, needs)

    def plus(self, run: Run, plus: Plus) -> str:
        control = plus.control_training()
        if not control:
            run = replace(run, arm="plus")
        training = control if control and run.arm != "plus" else plus.training
        settings, needs = self.both(run, training, [plus.primal_optimizer, plus.dual_optimizer])
        settings |= {"method": "plus", "own": plus.objective(partner=run.arm == "plus")}
        return self.add(f"dual/{run.name}", "further", ["models", "plus"], settings, needs)

    def joint(self, run: Run) -> str:
        """A control or a DSL run. The two differ in nothing but λ."""
        dsl = self.experiment.dsl
        optimizers = [dsl.primal_optimizer, dsl.dual_optimizer]
        settings, needs = self.both(run, self.joint_training(run), optimizers)
        in_figure = dsl.test_curve and run.arm in ("control", "dsl")
        settings["watched"] = ["valid", "test"] if in_figure else []
        if not run.lambda_scale:
            return self.add(f"dual/{run.name}", "train", ["models"], settings, needs)
        settings |= {"lambdas": self.lambdas, "lambda_scale": run.lambda_scale}
        settings |= {"placebo": run.arm == "placebo", "true_marginals": run.arm == "dsl_true"}
        needs["scores"] = self.scores
        if run.on_ladder:
            needs["ladder"] = self.ladder(run.variant)
        return self.add(f"dual/{run.name}", "dual", ["models"], settings, needs)

    def trained(self, run: Run) -> dict[str, str]:
        """The job that trains each of the run's models."""
        if run.arm == "baseline":
            jobs = {role: self.baseline(role, run.variant, run.seed) for role in ROLES}
        elif run.arm in PLUS and self.experiment.plus:
            jobs = dict.fromkeys(ROLES, self.plus(run, self.experiment.plus))
        else:
            jobs = dict.fromkeys(
                ROLES, self.further(run) if run.arm in METHODS else self.joint(run)
            )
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
            trained = self.trained(each) | self.marginals
            needs |= {f"{each.name}/{role}": name for role, name in trained.items()}
            plus = self.experiment.plus
            runs[each.name] = {
                "arm": each.arm,
                "seed": each.seed,
                "models": self.models(trained, each.variant),
                "inference": plus.inference() if plus and each.arm in PLUS else {},
            }
        settings = {"runs": runs, "evaluation": self.experiment.evaluation.model_dump(mode="json")}
        modules = ["models", "marginals", "evaluate", "inference"]
        return self.add(job, "evaluate", modules, settings | {"lambdas": self.lambdas}, needs)

    def models(self, roles: Iterable[str], variant: str) -> dict[str, dict]:
        return {role: self.stage(role, variant).model.model_dump(mode="json") for role in roles}

    def summary(self) -> dict[str, Any]:
        """What the reports need to know, and which job holds each result."""
        experiment = self.experiment
        runs = [
            asdict(run)
            | {"name": run.name, "trained": self.trained(run), "evaluation": self.evaluation(run)}
            | {"models": self.models([*ROLES, *self.marginals], run.variant)}
            | {"ladder": self.ladder(run.variant) if run.on_ladder else None}
            for run in self.runs
        ]
        return {
            "name": self.name,
            "task": experiment.task,
            "headline": experiment.headline,
            "data": self.data,
            "scores": self.scores,
            "marginals": self.marginals,
            "starts": {role: start.folder.name for role, start in self.starts.items()},
            "runs": runs,
            "lambda_xy": experiment.dsl.lambda_xy,
            "lambda_yx": experiment.dsl.lambda_yx,
            "evaluation": experiment.evaluation.model_dump(mode="json"),
            "epochs": {role: getattr(experiment, role).training.epochs for role in ROLES}
            | {"cold_start": experiment.cold_start and experiment.cold_start.epochs},
        }
