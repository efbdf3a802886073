"""All figures → metrics.csv, provenance.json, and the selected models with their predictions."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dualsl.arms import ARMS, ROLES, join, trained_control
from dualsl.data.prepared import public_facts
from dualsl.files import read_json, write_json
from dualsl.metrics.metric import load_metric
from dualsl.reporting.selection import ARM, mark_selected, rank_arms
from dualsl.steps.example_errors import example_errors
from dualsl.steps.export import export
from dualsl.workflow import earlier_models
from dualsl.workflow.spec import Spec
from dualsl.workflow.step_settings import Collect, CollectedExperiment, CollectedRun
from dualsl.workflow.store import check_files
from dualsl.workflow.sweep import scale_of

COLUMNS = ["experiment", *ARM, "selected", "seed", "model", "split", "metric", "value"]
BOOKKEEPING = ("files", "parts", "modules", "procedure", "checksum")  # of a job's record


def run(spec: Spec) -> None:
    settings, results = Collect(**spec.settings), Path(spec.results)
    check_files(spec)
    earlier_models.set_aside(results)
    shutil.rmtree(results / "predictions", ignore_errors=True)
    frames, experiments = zip(
        *(collect(spec, experiment) for experiment in settings.experiments), strict=True
    )
    pd.concat(frames).to_csv(results / "metrics.csv", index=False, float_format="%.12g")
    jobs = {
        name: {key: value for key, value in spec.record_of(name).items() if key not in BOOKKEEPING}
        for name in spec.needs
    }
    record = {"preset": settings.preset, "experiments": experiments, "jobs": jobs}
    write_json(results / "provenance.json", record)
    earlier_models.drop_current(results)


def collect(spec: Spec, experiment: CollectedExperiment) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Writes its models and predictions, and gives its rows and its entry in provenance.json."""
    headline = {role: load_metric(paths[0]) for role, paths in experiment.metrics.items()}
    runs = [with_its_scale(spec, run) for run in experiment.runs]
    rows = pd.DataFrame(key_of(run) | row for run in runs for row in rows_of(spec, experiment, run))
    rows["selected"] = mark_selected(rows, headline)
    chosen = set(rows.loc[rows["selected"], ARM].itertuples(index=False, name=None))
    selected = [run for run in runs if (run.variant, run.arm, run.lambda_scale) in chosen]

    facts = facts_of(spec, experiment)
    rankings = {role: rank_arms(rows, headline, role) for role in ROLES}
    models, predictions = (
        Path(spec.results, name, experiment.name) for name in ("models", "predictions")
    )
    shutil.rmtree(models, ignore_errors=True)
    predictions.mkdir(parents=True)
    for run in selected:
        stem = join(run.variant, run.arm, f"seed{run.seed}")
        for path in spec.input(run.evaluation).glob(f"{run.name}-*"):
            shutil.copyfile(path, predictions / (stem + path.name.removeprefix(run.name)))
        ranks = {
            role: ranking.index((run.variant, run.arm)) + 1 for role, ranking in rankings.items()
        }
        validated = {"validation_rank": ranks, "inference": evaluation_of(spec, run)["inference"]}
        export(spec, experiment, run, models / stem, facts, validated)

    errors = [
        key_of(run) | row | {"selected": True}
        for run, row in example_errors(spec, experiment, selected)
    ]
    rows = pd.concat([rows, pd.DataFrame(errors)]).assign(experiment=experiment.cell_of)
    about = experiment.model_dump(exclude={"runs", "scores", "marginals", "label"}) | {
        "headline": {role: metric.name for role, metric in headline.items()},
        "facts": facts,
        "unalike": unalike_arms(spec, selected),
        "notes": evaluation_of(spec, runs[0])["notes"],
    }
    return rows[COLUMNS].assign(**experiment.cell), about


def key_of(run: CollectedRun) -> dict[str, Any]:
    return {column: getattr(run, column) for column in (*ARM, "seed")}


def with_its_scale(spec: Spec, run: CollectedRun) -> CollectedRun:
    """An automatic sweep's λ is known only now."""
    if not run.sweep:
        return run
    return run.model_copy(
        update={"lambda_scale": scale_of(spec.input(run.sweep), run.lambda_scale)}
    )


def facts_of(spec: Spec, experiment: CollectedExperiment) -> dict[str, Any]:
    """With the name that the data has now: a renamed file is not prepared again."""
    facts = public_facts(spec.input(experiment.data))
    name_then = spec.record_of(experiment.data)["label"]
    return facts | {"label": facts["label"].replace(name_then, experiment.label, 1)}


def unalike_arms(spec: Spec, runs: list[CollectedRun]) -> list[str]:
    """Those that ran on other hardware than their control, as a cluster of mixed cards allows."""
    hardware = {
        (run.variant, run.arm, run.seed): spec.record_of(run.trained["primal"])["hardware"]
        for run in runs
    }
    return [
        f"{join(variant, arm, f'seed{seed}')} ran as {ours}, but its control as {theirs}"
        for (variant, arm, seed), ours in hardware.items()
        if (control := trained_control(ARMS[arm]))
        and (theirs := hardware[variant, control.name, seed]) != ours
    ]


def evaluation_of(spec: Spec, run: CollectedRun) -> dict[str, Any]:
    return read_json(spec.input(run.evaluation) / f"{run.name}.json")


def rows_of(
    spec: Spec, experiment: CollectedExperiment, run: CollectedRun
) -> Iterator[dict[str, Any]]:
    yield from evaluation_of(spec, run)["rows"]
    for role, job in run.trained.items():
        history = read_json(spec.input(job) / "training.json")["history"]
        records = [record for record in history if record["model"] == role]
        if role != "judge":
            for record in records:
                yield record | {"metric": f"{record['metric']}_step{record['step']}"}
        elif run.arm == "baseline":
            yield min(records, key=lambda record: record["value"])  # the error of the kept weights
    if run.arm == "baseline":
        yield from read_json(spec.input(experiment.scores) / "metrics.json")["rows"]
