"""One experiment's jobs, each with just the settings and the code that its result depends on."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from dualsl.arms import ARMS, LIKELIHOOD, ROLES, SECOND, Arm, join, trained_control
from dualsl.data.prepared import UNPAIRED, text_of
from dualsl.errors import UserError
from dualsl.import_paths import ImportPath
from dualsl.metrics.metric import load_metric
from dualsl.models.architecture import Architecture, to_settings
from dualsl.models.pretrained.settings import Pretrained, places_of
from dualsl.strict import Strict
from dualsl.tasks.experiment import Experiment
from dualsl.tasks.stages import Section, Stage
from dualsl.training.settings import Optimizer, Speedups
from dualsl.workflow import step_settings as steps
from dualsl.workflow.config import Options
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.grid import Cell
from dualsl.workflow.runs import Run, list_runs
from dualsl.workflow.sources import RawData, add_local_model
from dualsl.workflow.spec import Spec, code_named_in, make_spec
from dualsl.workflow.starts import read_starts

# Its baselines decide an automatic sweep, so that `seeds` can change without changing the λ.
SWEEP_SEED = 1
LAMBDAS = {
    "lambdas.xy": "dsl.lambda_xy",
    "lambdas.yx": "dsl.lambda_yx",
    "lambdas.dropout_in_gap": "dsl.dropout_in_gap",
}


def seed_for(purpose: str, seed: int, second: bool = False) -> int:
    """Separate random streams for the models of one seed."""
    return zlib.crc32(f"{SECOND * second}{purpose} {seed}".encode())


class ExperimentJobs:
    """A method named for a rule adds that job, with those it needs, and returns its name."""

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
        self.code, self.raw, self.metrics_of = code, raw, cache(experiment.metrics_of)
        self.specs: dict[str, Spec] = {}
        self.speedups = Speedups(compile=options.compile, cuda_graphs=options.cuda_graphs)
        self.primals = experiment.variants or {"": experiment.primal}
        extras = experiment.extras if options.extras is None else options.extras
        possible: list[str] = list(filter(experiment.can_run, extras))
        sweep = experiment.scales(options.sweep)
        seeds = options.seeds or experiment.seeds
        self.runs = list(list_runs(list(self.primals), seeds, sweep, possible))
        self.starts = read_starts(name, experiment, results)
        self.trained = cache(self._trained)
        self.data = self.prepare()

    def add(self, job: str, settings: Strict, needs: dict[str, str], **fields: Any) -> str:
        """`job` is RULE/RUN."""
        name = f"{self.name}/{job}"
        if name not in self.specs:
            step = job.partition("/")[0]
            spec = make_spec(name, self.results, step, settings, self.code, needs=needs, **fields)
            if spec.trains:
                spec.precision = self.options.precision
                spec.config_keys |= {f"speedups.{key}": key for key in Speedups.model_fields}
                spec.reads = ["train", "valid", *(spec.reads or [])]
            architectures = [
                part for part in code_named_in(settings) if isinstance(part, Architecture)
            ]
            if spec.reads and any(architecture.reads_text for architecture in architectures):
                spec.reads += [
                    text_of(part) for part in spec.reads if part not in ("valid", "test")
                ]
            if spec.reads:
                spec.reads += places_of(architectures)
            self.specs[name] = spec
        return name

    def stage(self, role: str, variant: str = "") -> Stage:
        if role in self.starts:
            return self.starts[role].stage
        return self.primals[variant] if role == "primal" else getattr(self.experiment, role)

    def models(self, roles: Iterable[str], variant: str = "") -> dict[str, Architecture]:
        return {role: self.stage(role.removeprefix(SECOND), variant).model for role in roles}

    def learner(
        self, role: str, variant: str = "", optimizer: Optimizer | None = None
    ) -> steps.LearnerSettings:
        stage = self.stage(role, variant)
        optimizer = optimizer or (stage.optimizer if stage.training else None)
        metric = self.metrics_of(role)[0]
        return steps.LearnerSettings(model=stage.model, optimizer=optimizer, metric=metric)

    def config_keys(self, role: str) -> dict[str, str]:
        """Where in the config a stage's settings come from."""
        shared = role.startswith("marginal") and self.stage(role) == self.experiment.marginal
        key = "marginal" if shared else role
        return {
            f"learners.{role}.metric": f"metrics.{role}",
            f"learners.{role}": key,
            f"marginals.{role}": f"{key}.model",
            "training": f"{key}.training",
        }

    def prepare(self) -> str:
        corpus, raw = self.experiment.data, self.raw
        for role, start in self.starts.items():  # the data is read as they read theirs
            raw.digests[f"start.{role}"] = start.digest
            raw.paths[f"start.{role}"] = str(start.folder)
        pretrained = list(self.pretrained_roles())
        settings = steps.Prepare(
            corpus_class=ImportPath.of(type(corpus)),
            data=corpus.model_dump(mode="json", exclude={"files"}),
            digests=raw.digests,
            formats=raw.formats,
            pretrained=pretrained,
            fetcher="dualsl.steps.fetch" if pretrained else None,
        )
        return self.add("prepare/data", settings, {}, files=raw.paths, label=raw.label)

    def pretrained_roles(self) -> Iterator[steps.PretrainedRole]:
        """Those whose files lie on the user's disk also count as raw data."""
        roles = ["dual", *self.experiment.marginal_roles, *["judge"] * bool(self.experiment.judge)]
        stages = [("primal", self.stage("primal", variant)) for variant in self.primals]
        for role, stage in [*stages, *((role, self.stage(role)) for role in roles)]:
            if isinstance(model := stage.model, Pretrained):
                if role not in self.starts:
                    add_local_model(self.name, model, self.raw)
                trains = bool(stage.training) or role in self.starts
                yield steps.PretrainedRole(name=role, model=model, trains=trains)

    def marginal(self, role: str) -> str:
        side, with_unpaired = role[-1], self.experiment.unpaired_marginals
        settings = steps.Marginal(
            learners={role: self.learner(role)},
            training=self.stage(role).training,
            seed=seed_for(role, 0),
            speedups=self.speedups,
            with_unpaired=with_unpaired,
        )
        reads = [UNPAIRED[side]] * with_unpaired
        keys = self.config_keys(role) | {"with_unpaired": "unpaired_marginals"}
        return self.add(
            f"marginal/{side}", settings, {"data": self.data}, reads=reads, config_keys=keys
        )

    @cached_property
    def marginals(self) -> dict[str, str]:
        """They are trained and scored once, for all seeds and variants."""
        return {role: self.marginal(role) for role in self.experiment.marginal_roles}

    def adopt(self, role: str) -> str:
        start = self.starts[role]
        settings = steps.Adopt(role=role, digests={"start": start.digest})
        files = {"start": str(start.folder)}
        return self.add(f"adopt/{role}", settings, {"data": self.data}, reads=[], files=files)

    def baseline(self, role: str, variant: str, seed: int, second: bool = False) -> str:
        if role in self.starts:
            return self.adopt(role)
        settings = steps.Train(
            learners={role: self.learner(role, variant)},
            training=self.stage(role, variant).training,
            seed=seed_for(role, seed, second),
            speedups=self.speedups,
        )
        variant = variant if role == "primal" else ""
        job = "baseline/" + join(variant, role, "second" * second, f"seed{seed}")
        return self.add(job, settings, {"data": self.data}, config_keys=self.config_keys(role))

    def score(self, seed: int, held_out: bool, examples: int | None = None) -> str:
        """Of the held-out splits, or of the first so many training examples.

        All seeds share the job, unless P(x) is the mixture of each one's own generator.
        """
        corpus, dsl = self.experiment.data, self.experiment.dsl
        usual, mixture = examples == dsl.training.examples, dsl.marginal == "mixture"
        rows = "held-out" if held_out else "marginals" if usual else "cold-start"
        job = "score/" + join(rows, f"seed{seed}" * mixture)
        if f"{self.name}/{job}" in self.specs:
            return f"{self.name}/{job}"
        marginals = self.marginals if held_out or not mixture else {}
        settings = steps.Score(
            marginals=self.models(marginals),
            mixture=self.stage("dual").model if mixture else None,
            metrics={role: self.metrics_of(role)[0] for role in marginals if held_out},
            held_out=held_out,
            examples=examples,
            true_log_probs=ImportPath.of(corpus.true_log_probs) if corpus.knows_truth() else None,
        )
        needs = {"data": self.data, **marginals}
        if mixture:
            needs["dual"] = self.baseline("dual", "", seed)
        keys = {"examples": "dsl.training.examples", "mixture": "dual.model"}
        for role in marginals:
            keys |= self.config_keys(role)
        return self.add(
            job, settings, needs, reads=None if held_out else ["train"], config_keys=keys
        )

    def training_scores(self, seed: int) -> str:
        return self.score(seed, held_out=False, examples=self.experiment.dsl.training.examples)

    def sweep(self, variant: str) -> str:
        # The baselines have almost no gap under their own mixture, until training moves them.
        arm = "control" if self.experiment.dsl.marginal == "mixture" else "baseline"
        trained = self.trained(Run(variant, arm, 0.0, SWEEP_SEED))
        models = {role: trained[role] for role in ROLES}
        settings = steps.Sweep(models=self.models(ROLES, variant), lambdas=self.experiment.lambdas)
        needs = {"data": self.data, "scores": self.training_scores(SWEEP_SEED), **models}
        keys = LAMBDAS | {f"models.{role}": f"{role}.model" for role in ROLES}
        job = "sweep/" + join(variant, "auto")
        return self.add(job, settings, needs, reads=["train"], config_keys=keys)

    def section(self, arm: Arm) -> Section:
        section: Section = getattr(self.experiment, str(arm.section))
        return section

    def dual(self, run: Run) -> str:
        arm, experiment = ARMS[run.arm], self.experiment
        if twin := self.twin_of(arm):
            return self.dual(run.beside(twin.name))
        section, starts = self.section(arm), self.trained(run.beside(arm.start))
        training = (arm.untrained and experiment.cold_start) or section.training_for(arm)
        needs, learners, keys = {"data": self.data}, {}, dict(LAMBDAS)
        for role in ROLES:
            learner, key = self.learner(role, run.variant), section.optimizer_key(role)
            if role not in arm.untrained:
                needs[role] = starts[role]
            if role in needs or not learner.optimizer:  # an untrained model keeps its baseline's
                learner = self.learner(role, run.variant, optimizer=getattr(section, key))
                keys[f"learners.{role}.optimizer"] = f"{arm.section}.{key}"
            learners[role] = learner
            keys |= self.config_keys(role)
        keys |= {"training": "cold_start" if arm.untrained else f"{arm.section}.training"}
        keys |= {"watched": "dsl.test_curve", "options": str(arm.section), "marginals": "marginal"}

        objective, options = section.objective_for(arm, experiment.data.has_unpaired())
        pairs_only = objective == LIKELIHOOD
        marginals = self.marginals if section.needs_marginals and not pairs_only else {}
        needs |= marginals
        if arm.penalty:
            needs["scores"] = self.score(run.seed, held_out=False, examples=training.examples)
        if run.automatic:
            needs["sweep"] = self.sweep(run.variant)
        self.check_models(arm, self.models([*ROLES, *marginals], run.variant))

        curve = arm.test_curve and experiment.dsl.test_curve
        settings = steps.Dual(
            learners=learners,
            training=training,
            seed=seed_for("joint", run.seed, run.second),
            speedups=self.speedups,
            watched=("valid", "test") if curve else (),
            objective=f"dualsl.training.objectives.{objective}:build",
            options=options,
            marginals=self.models(marginals),
            lambdas=experiment.lambdas if arm.penalty else None,
            lambda_scale=run.lambda_scale,
        )
        reads = ["test"] * curve
        if section.reads_unpaired and not pairs_only:
            reads += UNPAIRED.values()
        control = replace(run.beside((trained_control(arm) or arm).name), second=False)
        comparison = f"{self.name}/dual/{control.name}"
        job = f"dual/{run.name}"
        return self.add(job, settings, needs, reads=reads, comparison=comparison, config_keys=keys)

    def check_models(self, arm: Arm, models: dict[str, Architecture]) -> None:
        kinds = self.section(arm).architectures
        for role, model in models.items():
            usable = isinstance(model, kinds) if role in ROLES else not model.reads_text
            if not usable:
                raise UserError(
                    f"config: {self.name}: `{arm.section}` works on the built-in models' tokens,"
                    f" but the {role} model is {model.config_name()}. Leave that extra out."
                )

    def twin_of(self, arm: Arm) -> Arm | None:
        """An arm that this one is the control of, if the two differ only at inference."""
        section = self.section(arm)

        def how_trained(candidate: Arm) -> tuple:
            objective = section.objective_for(candidate, self.experiment.data.has_unpaired())
            return objective, section.training_for(candidate)

        controlled = (other for other in ARMS.values() if trained_control(other) == arm)
        return next((other for other in controlled if how_trained(other) == how_trained(arm)), None)

    def _trained(self, run: Run) -> dict[str, str]:
        """The job that trains each of the run's models."""
        if (arm := ARMS[run.arm]).ensemble:
            first = run.beside(str(arm.control))
            second = self.trained(replace(first, second=True))
            return self.trained(first) | {SECOND + role: second[role] for role in ROLES}
        if arm.section:
            jobs = dict.fromkeys(ROLES, self.dual(run))
        else:
            jobs = {role: self.baseline(role, run.variant, run.seed, run.second) for role in ROLES}
        if self.experiment.judge:
            jobs["judge"] = self.baseline("judge", "", seed=0)
        return jobs

    def evaluate(self, run: Run) -> str:
        experiment, together = self.experiment, self.options.evaluate_together
        job = "evaluate/" + ("all" if together else run.name)
        if f"{self.name}/{job}" in self.specs:
            return f"{self.name}/{job}"
        needs, runs = {"data": self.data}, {}
        for member in self.runs if together else [run]:
            arm, trained = ARMS[member.arm], self.trained(member) | self.marginals
            inputs = trained | {
                "scores": self.training_scores(member.seed),
                "held_out_scores": self.score(member.seed, held_out=True),
            }
            needs |= {f"{member.name}/{role}": name for role, name in inputs.items()}
            runs[member.name] = steps.EvaluatedRun(
                models=self.models(trained, member.variant),
                decoder=arm.decoder,
                reranks=experiment.dual_inference or arm.decoder != "plain",
                reranked_beam=self.section(arm).reranked_beam() if arm.section else None,
                seed=member.seed,
            )
        settings = steps.Evaluate(
            runs=runs,
            metrics={role: self.metrics_of(role) for role in ROLES},
            evaluation=experiment.evaluation.model_dump(mode="json"),
            lambdas=experiment.lambdas,
            reranker=experiment.reranker,
            encode=ImportPath.of(experiment.data.encode) if experiment.judge else None,
        )
        return self.add(job, settings, needs)

    def summary(self, cell: Cell) -> steps.CollectedExperiment:
        """Adds every job, and says for `collect` which of them holds each result."""
        experiment, runs = self.experiment, []
        for run in self.runs:
            trained, evaluation = self.trained(run), self.evaluate(run)
            models = self.models([*ROLES, *self.marginals], run.variant)
            runs.append(
                steps.CollectedRun(
                    **{
                        key: getattr(run, key)
                        for key in ("name", "variant", "arm", "lambda_scale", "seed")
                    },
                    models={role: to_settings(model) for role, model in models.items()},
                    pretrained=places_of(models.values()),
                    trained=trained,
                    evaluation=evaluation,
                    sweep=self.sweep(run.variant) if run.automatic else None,
                )
            )
        metrics = {
            role: self.metrics_of(role)[: len(set(experiment.metrics.get(role, ()))) or 1]
            for role in ROLES
        }
        every_metric = [path for role in ROLES for path in self.metrics_of(role)]
        trainings = {role: getattr(experiment, role).training for role in ROLES}
        trainings["cold_start"] = experiment.cold_start
        return steps.CollectedExperiment(
            name=self.name,
            cell_of=cell.experiment,
            cell=cell.values,
            task=experiment.task,
            paper_section=experiment.paper_section,
            metrics=metrics,
            titles={path: str(load_metric(path)) for path in every_metric},
            label=self.raw.label,
            starts={role: start.folder.name for role, start in self.starts.items()},
            lambda_xy=experiment.dsl.lambda_xy,
            lambda_yx=experiment.dsl.lambda_yx,
            evaluation=experiment.evaluation.model_dump(mode="json"),
            epochs={
                name: training.epochs if training else None for name, training in trainings.items()
            },
            runs=runs,
            data=self.data,
            scores=self.score(self.runs[0].seed, held_out=True),
            marginals=self.marginals,
        )
