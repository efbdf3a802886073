"""metrics.csv and provenance.json, as the tables and figures read them."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from statistics import mean
from typing import Any

import pandas as pd
import yaml

from dualsl.arms import join
from dualsl.data.text.language_tags import language_of
from dualsl.files import OWN_DATA, read_json
from dualsl.metrics.metric import Metric, load_metric

MAIN_ARMS = {"baseline": "Baseline", "control": "Control", "dsl": "DSL"}


@cache
def paper_figures() -> dict[str, Any]:
    figures: dict[str, Any] = yaml.safe_load(Path(__file__).with_name("paper.yaml").read_bytes())
    return figures


@dataclass
class Results:
    """One variant of one experiment."""

    about: dict[str, Any]  # its entry in provenance.json
    variant: str
    rows: pd.DataFrame
    folder: Path  # the preset's
    cells: int = 1  # in its experiment's grid

    @property
    def name(self) -> str:
        return join(self.about["name"], self.variant)

    @property
    def experiment(self) -> str:
        return experiment_of(self.about)

    @property
    def grid_name(self) -> str:
        return join(self.experiment, self.variant)

    @property
    def cell(self) -> dict[str, str]:
        """Its value on each axis of the grid."""
        return dict(self.about.get("cell", {}))

    @property
    def place(self) -> str:
        """Those values, each after the last word of its key."""
        return ", ".join(f"{key.rpartition('.')[2]} {value}" for key, value in self.cell.items())

    @property
    def title(self) -> str:
        """Its name for a reader."""
        return f"{self.grid_name} ({self.place})" if self.cell else self.name

    @property
    def facts(self) -> dict[str, Any]:
        return dict(self.about["facts"])

    @property
    def seeds(self) -> list[int]:
        return sorted(set(self.rows["seed"]))

    @property
    def arms(self) -> list[str]:
        return list(self.rows["arm"].unique())

    @property
    def paper(self) -> dict[str, Any]:
        """The paper's figures for the like experiment, if it has one."""
        if self.facts["label"].startswith(OWN_DATA) or self.facts.get("verbatim"):
            return {}
        task = (
            "-".join(map(language_of, self.facts.get("languages", {}).values()))
            or self.about["task"]
        )
        figures = paper_figures()
        return dict(figures.get(f"{task}/{self.variant}") or figures.get(task, {}))

    @property
    def test_sets(self) -> list[str]:
        return [split for split in self.facts["counts"] if split not in ("train", "valid")]

    def metrics(self, role: str) -> list[Metric]:
        """Those that the experiment asks for, the headline first."""
        if "metrics" not in self.about:  # format 1
            return [load_metric(f"dualsl.metrics.built_in:{self.about['headline'][role]}")]
        return list(map(load_metric, self.about["metrics"][role]))

    def headline(self, role: str) -> Metric:
        return self.metrics(role)[0]

    def model_name(self, role: str) -> str:
        if languages := self.facts.get("languages"):
            written = str if self.facts.get("verbatim") else str.capitalize
            names = [written(languages[side]) for side in "xy"]
            return "→".join(names if role == "primal" else reversed(names))
        if not self.about["paper_section"]:
            return role.capitalize()
        return "Classifier" if role == "primal" else "Generator"

    def qualified(self, label: str, among: list["Results"]) -> str:
        """The label, with whatever tells these results from the others in a table."""
        several = len({experiment.about["name"] for experiment in among}) > 1
        qualifier = self.name if several else self.variant
        return f"{label}, {qualifier}" if qualifier else label

    def where(self, **keys: object) -> pd.DataFrame:
        rows = self.rows
        for column, value in keys.items():
            rows = rows[rows[column] == value]
        return rows

    def values(self, arm: str, model: str, metric: str, split: str = "test") -> pd.Series:
        """By seed, at the selected λ. Empty if every λ diverged."""
        by_seed = self._selected.get((arm, model, metric, split), {})
        return pd.Series(by_seed, dtype=float)

    @cached_property
    def _selected(self) -> dict[tuple[str, ...], dict[int, float]]:
        found: dict[tuple[str, ...], dict[int, float]] = {}
        rows = self.where(selected=True)[["arm", "model", "metric", "split", "seed", "value"]]
        for *key, seed, value in rows.itertuples(index=False):
            found.setdefault(tuple(key), {})[seed] = value
        return found

    def selected_scale(self) -> float | None:
        return next(iter(self.where(arm="dsl", selected=True)["lambda_scale"]), None)

    def training_seconds(self, arm: str) -> float | None:
        """The mean over seeds, for an arm without a λ that has jobs of its own."""
        jobs = read_json(self.folder / "provenance.json")["jobs"]
        runs = (join(self.variant, arm, f"seed{seed}") for seed in self.seeds)
        names = [f"{self.about['name']}/dual/{run}" for run in runs]
        return mean(jobs[name]["seconds"] for name in names) if names[0] in jobs else None

    def prediction_file(self, arm: str, model: str, ending: str) -> Path:
        """Of the first seed."""
        stem = join(self.variant, arm, f"seed{self.seeds[0]}", model, ending)
        return self.folder / "predictions" / str(self.about["name"]) / stem

    def arms_with_results(self) -> dict[str, str]:
        return {
            arm: name for arm, name in MAIN_ARMS.items() if arm != "dsl" or self.selected_scale()
        }

    def data_note(self) -> str:
        counts, seeds = self.facts["counts"], self.seeds
        return (
            f"{self.about['name']}: {self.facts['label']}; {counts['train']:,} training,"
            f" {counts['valid']:,} validation and {counts['test']:,} test examples;"
            + (
                f" mean ± standard deviation over {len(seeds)} seeds."
                if seeds[1:]
                else " one seed."
            )
            + "".join(
                f" The baseline of {self.model_name(role)} is the finished model {name}."
                for role, name in self.about["starts"].items()
            )
        )


def experiment_of(about: dict[str, Any]) -> str:
    """The name in the config, which all cells of a grid share."""
    return str(about.get("cell_of", about["name"]))


def load_results(folder: Path) -> list[Results]:
    experiments, found = read_json(folder / "provenance.json")["experiments"], []
    axes = [axis for about in experiments for axis in about.get("cell", {})]
    names = dict.fromkeys(["experiment", "variant", *axes], str)
    rows = pd.read_csv(
        folder / "metrics.csv", keep_default_na=False, na_values={"value": ""}, dtype=names
    )
    cells = Counter(map(experiment_of, experiments))
    for about in experiments:
        keys = {"experiment": experiment_of(about)} | about.get("cell", {})
        own = rows[(rows[list(keys)] == list(keys.values())).all(axis=1)]
        for variant, variant_rows in own.groupby("variant", sort=False):
            found.append(
                Results(about, str(variant), variant_rows, folder, cells[keys["experiment"]])
            )
    return found


def grids(results: list[Results]) -> list[list[Results]]:
    """The cells of each."""
    found: dict[str, list[Results]] = {}
    for cell in results:
        if cell.cell:
            found.setdefault(cell.grid_name, []).append(cell)
    return list(found.values())


def by_task(results: list[Results]) -> dict[str, list[Results]]:
    tasks: dict[str, list[Results]] = {}
    for experiment in results:
        tasks.setdefault(experiment.about["paper_section"] or experiment.about["task"], []).append(
            experiment
        )
    return tasks
