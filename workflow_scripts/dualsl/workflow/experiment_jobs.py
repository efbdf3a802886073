"""One experiment's jobs, each with just the settings and the code that its result depends on."""

import zlib
from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from typing import Any

from dualsl.arms import ARMS, ROLES, Arm, trained_control
from dualsl.tasks.lookup import module_name
from dualsl.workflow.config import Options
from dualsl.workflow.experiment import Experiment, Section, Stage
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.runs import Run, join, list_runs
from dualsl.workflow.sources import RawData
from dualsl.workflow.spec import UNPAIRED, Spec
from dualsl.workflow.starts import read_starts

# Its baselines decide an automatic sweep, so that `seeds` can change without changing the λ.
SWEEP_SEED = 1
LAMBDAS = "dsl.lambda_xy or dsl.lambda_yx"


def seed_for(purpose: str, seed: int) -> int:
    """Separate random streams for the models of one seed."""
    return zlib.crc32(f"{purpose} {seed}".encode())


def config_keys(arm: Arm, section: Section) -> dict[str, str]:
    """Where in the config the settings of the arm's job come from."""
    keys = {"training": "cold_start" if arm.untrained else f"{arm.section}.training"}
    for role in ROLES:
        if role not in arm.untrained:
            keys[f"learners.{role}.optimizer"] = f"{arm.section}.{section.optimizer_key(role)}"
        keys[f"learners.{role}"] = role
    keys |= {"lambdas": LAMBDAS, "watched": "dsl.test_curve", "marginal": "marginal.model"}
    return keys | {"own": str(arm.section)}


class ExperimentJobs:
    """Each method adds a job, with those that it needs, and returns its name."""

    def __init__(
        self,
        name: str,
        experiment: Experiment,
        options: Options,
        raw: RawData,
        results: str,
        code: Code,
    ) -> None:
        self.name, self.experiment, self.options, self.results = name, experiment, options, results
        self.code, self.label = code, raw.label
        self.specs: dict[str, Spec] = {}
        self.primals = experiment.variants or {"": experiment.primal}
        extras = experiment.extras if options.extras is None else options.extras
        possible: list[str] = list(filter(experiment.can_run, extras))
        sweep = experiment.scales(options.sweep)
        self.runs = list(list_runs(list(self.primals), options.seeds, sweep, possible))
        self.starts = read_starts(name, experiment, results)
        for role, start in self.starts.items():  # the data is read as they read theirs
            raw.digests[f"start.{role}"] = start.digest
            raw.paths[f"start.{role}"] = str(start.folder)
        data = experiment.data.model_dump(mode="json", exclude={"files"})
        settings = {"data": data, "digests": raw.digests, "formats": raw.formats}
        self.data = self.add(
            "prepare/data", "prepare", ["prepare"], settings, {}, files=raw.paths, label=raw.label
        )

    def add(
        self,
        job: str,
        step: str,
        modules: Iterable[str],
        settings: dict,
        needs: dict[str, str],
        **further_fields: Any,
    ) -> str:
        task = self.experiment.task
        name = f"{self.name}/{job}"
        if name not in self.specs:
            settings = {"task": task, **settings}
            modules = [f"dualsl.steps.{step}", *(module_name(task, each) for each in modules)]
            code = self.code.fingerprint(modules, settings)
            spec = Spec(name, self.results, step, modules, code, settings, needs, **further_fields)
            if spec.trains:
                spec.precision = self.options.precision
                spec.reads = ["train", "valid", *(spec.reads or [])]
            self.specs[name] = spec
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
        }
        reads = []
        if module == "marginals" and self.experiment.unpaired_marginals:
            settings["unpaired_side"], reads = role[-1], [UNPAIRED[role[-1]]]
        section = role.partition("_")[0]
        keys = {"training": f"{section}.training", f"learners.{role}": section}
        keys["unpaired_side"] = "unpaired_marginals"
        needs = {"data": self.data}
        return self.add(job, "train", [module], settings, needs, reads=reads, config_keys=keys)

    def baseline(self, role: str, variant: str, seed: int) -> str:
        if start := self.starts.get(role):
            settings = {"role": role, "digests": {"start": start.digest}}
            needs, files = {"data": self.data}, {"start": str(start.folder)}
            job = f"baseline/{role}-start"
            return self.add(job, "adopt", [], settings, needs, reads=[], files=files)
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

    def score(self, job: str, settings: dict[str, Any], reads: list[str] | None) -> str:
        experiment = self.experiment
        needs = {"data": self.data, **self.marginals}
        settings["model"] = experiment.marginal.model.model_dump(mode="json")
        settings["truth"] = experiment.can_run("true_marginals")
        modules = ["marginals", "truth"] if settings["truth"] else ["marginals"]
        keys = {"model": "marginal.model", "examples": "dsl.training.examples"}
        return self.add(job, "score", modules, settings, needs, reads=reads, config_keys=keys)

    def training_scores(self, examples: int | None) -> str:
        """Of the first so many training examples."""
        usual = examples == self.experiment.dsl.training.examples
        job = "score/marginals" if usual else "score/cold-start"
        return self.score(job, {"held_out": False, "examples": examples}, ["train"])

    @cached_property
    def scores(self) -> str:
        return self.training_scores(self.experiment.dsl.training.examples)

    @cached_property
    def held_out_scores(self) -> str:
        return self.score("score/held-out", {"held_out": True, "examples": None}, None)

    @cached_property
    def lambdas(self) -> list[float]:
        return [self.experiment.dsl.lambda_xy, self.experiment.dsl.lambda_yx]

    def ladder(self, variant: str) -> str:
        """The job that finds an automatic sweep."""
        baselines = {role: self.baseline(role, variant, SWEEP_SEED) for role in ROLES}
        settings = {"models": self.models(ROLES, variant), "lambdas": self.lambdas}
        needs = {"data": self.data, "scores": self.scores, **baselines}
        job = "score/" + join(variant, "sweep")
        keys = {"lambdas": LAMBDAS} | {f"models.{role}": f"{role}.model" for role in ROLES}
        return self.add(
            job, "sweep", ["models"], settings, needs, reads=["train"], config_keys=keys
        )

    def section(self, arm: Arm) -> Section:
        section: Section = getattr(self.experiment, str(arm.section))
        return section

    def pair(self, run: Run) -> str:
        """The job that trains the run's two models together."""
        arm, experiment = ARMS[run.arm], self.experiment
        if twin := self.twin_of(arm):
            return self.pair(run.beside(twin.name))
        section = self.section(arm)
        training = (arm.untrained and experiment.cold_start) or section.training_for(arm.options)
        settings: dict[str, Any] = {
            "training": training.model_dump(mode="json"),
            "learners": {role: self.learner(role, run) for role in ROLES},
            "seed": seed_for("joint", run.seed),
        }
        starts = self.trained(run.beside(arm.start))
        needs = {"data": self.data} | {
            role: starts[role] for role in ROLES if role not in arm.untrained
        }
        reads = list(UNPAIRED.values()) if section.reads_unpaired else []
        if arm.in_figures and experiment.dsl.test_curve:
            settings["watched"], reads = ["valid", "test"], ["test"]

        step, modules = "train", ["models"]
        if arm.penalty:
            step = "dual"
            settings |= {"lambdas": self.lambdas, "lambda_scale": run.lambda_scale, **arm.options}
            needs["scores"] = self.training_scores(training.examples)
            if run.on_ladder:
                needs["ladder"] = self.ladder(run.variant)
        elif arm.objective:
            step, modules = "further", ["models", arm.objective]
            settings |= {"method": arm.objective, "own": section.objective(arm.options)}
            if section.needs_marginals:
                settings["marginal"] = experiment.marginal.model.model_dump(mode="json")
                needs |= self.marginals
                modules.append("marginals")
        control = run.beside((trained_control(arm) or arm).name)
        return self.add(
            f"dual/{run.name}",
            step,
            modules,
            settings,
            needs,
            reads=reads,
            comparison=f"{self.name}/dual/{control.name}",
            config_keys=config_keys(arm, section),
        )

    def learner(self, role: str, run: Run) -> dict[str, Any]:
        """An untrained model keeps its baseline's optimiser."""
        arm, stage = ARMS[run.arm], self.stage(role, run.variant)
        if role not in arm.untrained:
            section = self.section(arm)
            stage = stage.model_copy(
                update={"optimizer": getattr(section, section.optimizer_key(role))}
            )
        return stage.model_dump(mode="json", exclude={"training"})

    def twin_of(self, arm: Arm) -> Arm | None:
        """An arm that this one is the control of, if the two differ only at inference."""
        section = self.section(arm)

        def how_trained(own: Arm) -> tuple:
            objective = own.objective and section.objective(own.options)
            return own.penalty, objective, section.training_for(own.options)

        controlled = (other for other in ARMS.values() if trained_control(other) == arm)
        return next((other for other in controlled if how_trained(other) == how_trained(arm)), None)

    def trained(self, run: Run) -> dict[str, str]:
        """The job that trains each of the run's models."""
        if ARMS[run.arm].section:
            jobs = dict.fromkeys(ROLES, self.pair(run))
        else:
            jobs = {role: self.baseline(role, run.variant, run.seed) for role in ROLES}
        if self.experiment.judge:
            jobs["judge"] = self.baseline("judge", "", seed=0)
        return jobs

    def evaluation(self, run: Run) -> str:
        together = self.options.evaluate_together
        job = "evaluate/" + ("all" if together else run.name)
        if f"{self.name}/{job}" in self.specs:
            return f"{self.name}/{job}"
        needs = {"data": self.data, "scores": self.scores, "held_out_scores": self.held_out_scores}
        runs = {}
        for each in self.runs if together else [run]:
            trained = self.trained(each) | self.marginals
            needs |= {f"{each.name}/{role}": name for role, name in trained.items()}
            arm = ARMS[each.arm]
            runs[each.name] = {
                "recipe": arm.recipe,
                "seed": each.seed,
                "models": self.models(trained, each.variant),
                "inference": self.section(arm).inference() if arm.section else {},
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
            "label": self.label,
            "scores": self.held_out_scores,
            "marginals": self.marginals,
            "starts": {role: start.folder.name for role, start in self.starts.items()},
            "runs": runs,
            "lambda_xy": experiment.dsl.lambda_xy,
            "lambda_yx": experiment.dsl.lambda_yx,
            "evaluation": experiment.evaluation.model_dump(mode="json"),
            "epochs": {role: getattr(experiment, role).training.epochs for role in ROLES}
            | {"cold_start": experiment.cold_start and experiment.cold_start.epochs},
        }
