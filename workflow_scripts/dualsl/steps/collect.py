"""All figures → metrics.csv, provenance.json, and the selected models with their predictions."""

import copy
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dualsl.arms import ARMS, ROLES, trained_control
from dualsl.data.prepared import public_facts
from dualsl.files import read_json, write_json
from dualsl.reporting.selection import ARM, mark_selected, rank_arms
from dualsl.steps.example_errors import example_errors
from dualsl.steps.export import export
from dualsl.workflow import earlier_models
from dualsl.workflow.runs import join
from dualsl.workflow.spec import Spec
from dualsl.workflow.store import check_files
from dualsl.workflow.sweep import scale_of

COLUMNS = ["experiment", *ARM, "selected", "seed", "model", "split", "metric", "value"]
BOOKKEEPING = ("files", "parts", "modules", "recipe", "checksum")  # of a job's record


def run(spec: Spec) -> None:
    results, frames, experiments = Path(spec.results), [], []
    check_files(spec)
    earlier_models.set_aside(results)
    shutil.rmtree(results / "predictions", ignore_errors=True)
    for experiment in copy.deepcopy(spec.settings["experiments"]):
        experiment["facts"] = facts_of(spec, experiment)
        for each in experiment["runs"]:
            each["stem"] = join(each["variant"], each["arm"], f"seed{each['seed']}")
            if each["ladder"]:
                each["lambda_scale"] = scale_of(spec.input(each["ladder"]), each["lambda_scale"])
        rows = pd.DataFrame(
            {key: each[key] for key in (*ARM, "seed")} | row
            for each in experiment["runs"]
            for row in rows_of(spec, experiment, each)
        )
        rows["experiment"] = experiment["name"]
        rows["selected"] = mark_selected(rows, experiment["headline"])

        chosen = set(rows.loc[rows["selected"], ARM].itertuples(index=False, name=None))
        runs = [each for each in experiment["runs"] if tuple(each[key] for key in ARM) in chosen]
        errors = pd.DataFrame(example_errors(spec, experiment, runs), columns=COLUMNS)
        frames += [rows[COLUMNS], errors] if len(errors) else [rows[COLUMNS]]
        copy_predictions(spec, runs, results / "predictions" / experiment["name"])
        rankings = {role: rank_arms(rows, experiment["headline"], role) for role in ROLES}
        export_models(spec, experiment, runs, rankings)
        experiments.append(
            {
                key: value
                for key, value in experiment.items()
                if key not in ("runs", "scores", "marginals", "label")
            }
            | {"unalike": unalike_arms(spec, runs)}
            | {"notes": evaluation_of(spec, experiment["runs"][0])["notes"]}
        )
    pd.concat(frames).to_csv(results / "metrics.csv", index=False, float_format="%.12g")
    jobs = {
        name: {key: own for key, own in spec.record_of(name).items() if key not in BOOKKEEPING}
        for name in spec.needs
    }
    record = {"preset": spec.settings["preset"], "experiments": experiments, "jobs": jobs}
    write_json(results / "provenance.json", record)
    earlier_models.drop_current(results)


def facts_of(spec: Spec, experiment: dict) -> dict[str, Any]:
    """With the name that the data has now: a renamed file is not prepared again."""
    facts = public_facts(spec.input(experiment["data"]))
    name_then = spec.record_of(experiment["data"])["label"]
    return facts | {"label": facts["label"].replace(name_then, experiment["label"], 1)}


def unalike_arms(spec: Spec, runs: list[dict]) -> list[str]:
    """Those that ran on other hardware than their control, as a cluster of mixed cards allows."""
    hardware = {
        (run["variant"], run["arm"], run["seed"]): spec.record_of(run["trained"]["primal"])[
            "hardware"
        ]
        for run in runs
    }
    return [
        f"{join(variant, arm, f'seed{seed}')} ran as {own}, but its control as {theirs}"
        for (variant, arm, seed), own in hardware.items()
        if (control := trained_control(ARMS[arm]))
        and (theirs := hardware[variant, control.name, seed]) != own
    ]


def evaluation_of(spec: Spec, run: dict) -> dict[str, Any]:
    return read_json(spec.input(run["evaluation"]) / f"{run['name']}.json")


def rows_of(spec: Spec, experiment: dict, run: dict) -> Iterator[dict[str, Any]]:
    yield from evaluation_of(spec, run)["rows"]
    for role, job in run["trained"].items():
        history = read_json(spec.input(job) / "training.json")["history"]
        records = [record for record in history if record["model"] == role]
        if role != "judge":
            for record in records:
                yield record | {"metric": f"{record['metric']}_step{record['step']}"}
        elif run["arm"] == "baseline":
            yield min(records, key=lambda record: record["value"])  # the error of the kept weights
    if run["arm"] == "baseline":
        yield from read_json(spec.input(experiment["scores"]) / "metrics.json")["rows"]


def copy_predictions(spec: Spec, runs: list[dict], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for run in runs:
        for path in spec.input(run["evaluation"]).glob(f"{run['name']}-*"):
            shutil.copyfile(path, folder / (run["stem"] + path.name.removeprefix(run["name"])))


def export_models(spec: Spec, experiment: dict, runs: list[dict], rankings: dict) -> None:
    folder = Path(spec.results, "models", experiment["name"])
    shutil.rmtree(folder, ignore_errors=True)
    for run in runs:
        arm = run["variant"], run["arm"]
        chosen = {
            "validation_rank": {role: ranking.index(arm) + 1 for role, ranking in rankings.items()},
            "inference": evaluation_of(spec, run)["inference"],
        }
        export(spec, experiment, run, folder / run["stem"], chosen)
