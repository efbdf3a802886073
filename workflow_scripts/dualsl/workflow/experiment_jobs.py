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
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.runs import METHODS, PLUS, ROLES, Run, control_of, join, list_runs
from dualsl.workflow.sources import RawData
from dualsl.workflow.spec import UNPAIRED, Spec
from dualsl.workflow.starts import read_starts

# Its baselines decide an automatic sweep, so that `seeds` can change without changing the λ.
SWEEP_SEED = 1
LAMBDAS = "dsl.lambda_xy or dsl.lambda_yx"


def seed_for(purpose: str, seed: int) -> int:
    """Separate random streams for the models of one seed."""
    return zlib.crc32(f"{purpose} {seed}".encode())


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
        }
        return settings, needs

    def add_pair(
        self, run: Run, step: str, modules: list[str], settings: dict, needs: dict[str, str]
    ) -> str:
        """A job that trains both models."""
        section = settings.get("method", "dsl")
        keys = {"training": "cold_start" if run.cold else f"{section}.training", "own": section}
        keys |= {"lambdas": LAMBDAS, "watched": "dsl.test_curve", "marginal": "marginal.model"}
        for role in ROLES:
            optimizer = "optimizer" if section in METHODS else f"{role}_optimizer"
            if role not in run.cold:
                keys[f"learners.{role}.optimizer"] = f"{section}.{optimizer}"
            keys[f"learners.{role}"] = role
        reads = ["test"] * ("test" in settings.get("watched", ()))
        reads += [*UNPAIRED.values()] * (section == "unpaired")
        control = None
        if section not in METHODS:
            arm = run.arm if run.arm.endswith("control") else control_of(run.arm)
            control = f"{self.name}/dual/{Run(run.variant, arm, 0.0, run.seed).name}"
        fields = {"reads": reads, "control": control, "config_keys": keys}
        return self.add(f"dual/{run.name}", step, modules, settings, needs, **fields)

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
        return self.add_pair(run, "further", modules, settings, needs)

    def plus(self, run: Run, plus: Plus) -> str:
        control = plus.control_training()
        if not control:
            run = replace(run, arm="plus")
        training = control if control and run.arm != "plus" else plus.training
        settings, needs = self.both(run, training, [plus.primal_optimizer, plus.dual_optimizer])
        settings |= {"method": "plus", "own": plus.objective(partner=run.arm == "plus")}
        return self.add_pair(run, "further", ["models", "plus"], settings, needs)

    def joint(self, run: Run) -> str:
        """A control or a DSL run. The two differ in nothing but λ."""
        dsl = self.experiment.dsl
        optimizers = [dsl.primal_optimizer, dsl.dual_optimizer]
        settings, needs = self.both(run, self.joint_training(run), optimizers)
        in_figure = dsl.test_curve and run.arm in ("control", "dsl")
        settings["watched"] = ["valid", "test"] if in_figure else []
        if not run.lambda_scale:
            return self.add_pair(run, "train", ["models"], settings, needs)
        settings |= {"lambdas": self.lambdas, "lambda_scale": run.lambda_scale}
        settings |= {"placebo": run.arm == "placebo", "true_marginals": run.arm == "dsl_true"}
        needs["scores"] = self.training_scores(self.joint_training(run).examples)
        if run.on_ladder:
            needs["ladder"] = self.ladder(run.variant)
        return self.add_pair(run, "dual", ["models"], settings, needs)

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
        needs = {"data": self.data, "scores": self.scores, "held_out_scores": self.held_out_scores}
        runs = {}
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
