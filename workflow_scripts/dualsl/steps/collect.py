"""All figures → metrics.csv, provenance.json, and the selected models with their predictions."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dualsl.files import read_json, write_json
from dualsl.reporting.selection import mark_selected, rank_arms
from dualsl.steps.export import export
from dualsl.workflow.runs import join
from dualsl.workflow.spec import Spec

ARM = ["variant", "arm", "lambda_scale"]
COLUMNS = ["experiment", *ARM, "selected", "seed", "model", "split", "metric", "value"]


def run(spec: Spec) -> None:
    results, frames, experiments = Path(spec.results), [], []
    for experiment in spec.settings["experiments"]:
        rows = pd.DataFrame(
            {key: each[key] for key in (*ARM, "seed")} | row
            for each in experiment["runs"]
            for row in rows_of(spec, experiment, each)
        )
        rows["experiment"] = experiment["name"]
        rows["selected"] = mark_selected(rows, experiment["headline"])
        frames.append(rows[COLUMNS])

        chosen = set(rows.loc[rows["selected"], ARM].itertuples(index=False, name=None))
        runs = [each for each in experiment["runs"] if tuple(each[key] for key in ARM) in chosen]
        copy_predictions(spec, experiment, runs, results / "predictions" / experiment["name"])
        export_models(spec, experiment, runs, rank_arms(rows, experiment["headline"]))
        experiments.append(
            {
                key: value
                for key, value in experiment.items()
                if key not in ("runs", "scores", "marginals")
            }
            | {"facts": read_json(spec.input(experiment["data"]) / "data.json")}
            | {"notes": evaluation_of(spec, experiment["runs"][0])["notes"]}
        )
    pd.concat(frames).to_csv(results / "metrics.csv", index=False, float_format="%.12g")
    jobs = {name: spec.record_of(name) for name in spec.needs}
    record = {"preset": spec.settings["preset"], "experiments": experiments, "jobs": jobs}
    write_json(results / "provenance.json", record)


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


def copy_predictions(spec: Spec, experiment: dict, runs: list[dict], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for run in runs:
        prefix = join(run["variant"], run["arm"], f"seed{run['seed']}")
        for path in spec.input(run["evaluation"]).glob(f"{run['name']}-*"):
            shutil.copyfile(path, folder / (prefix + path.name.removeprefix(run["name"])))


def export_models(spec: Spec, experiment: dict, runs: list[dict], ranking: list) -> None:
    folder = Path(spec.results, "models", experiment["name"])
    shutil.rmtree(folder, ignore_errors=True)
    for run in runs:
        name = join(run["variant"], run["arm"], f"seed{run['seed']}")
        export(
            spec, experiment, run, folder / name, ranking.index((run["variant"], run["arm"])) + 1
        )
