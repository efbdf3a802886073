"""Every job that a configuration asks for. The rules look their inputs up here."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dualsl.files import FORMAT, digest_json, read_json, write_json
from dualsl.workflow.config import Config
from dualsl.workflow.experiment_jobs import ExperimentJobs
from dualsl.workflow.fingerprint import fingerprint
from dualsl.workflow.sources import locate
from dualsl.workflow.spec import REPORTS, Spec


@dataclass
class Plan:
    results: str
    options: dict[str, Any]
    specs: dict[str, Spec]
    downloads: dict[str, dict[str, Any]]  # where each will be saved → its url and sha256

    def spec_text(self, job: str) -> str:
        return json.dumps({"format": FORMAT, **asdict(self.specs[job])}, sort_keys=True)

    def spec_path(self, job: str) -> str:
        """Named by its contents, so a change is seen even if Snakemake's records are lost."""
        return f"{self.results}/specs/{job}/{digest_json(self.spec_text(job))[:12]}.json"

    def needs(self, job: str) -> list[str]:
        spec = self.specs[job]
        folders = sorted({str(spec.input(need)) for need in spec.needs})
        return folders + [path for path in spec.files.values() if path in self.downloads]

    def prepared_data(self) -> list[str]:
        return [str(spec.output) for spec in self.specs.values() if spec.step == "prepare"]

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Plan":
        fields = read_json(path)
        specs = {name: Spec(**spec) for name, spec in fields.pop("specs").items()}
        return cls(specs=specs, **fields)


def make_plan(config: Config) -> Plan:
    options = config.options
    plan = Plan(f"results/{options.preset}", options.model_dump(mode="json"), {}, {})
    summaries = []
    for name, experiment in config.experiments.items():
        raw = locate(name, experiment, options.data)
        jobs = ExperimentJobs(name, experiment, options, raw, plan.results)
        summaries.append(jobs.summary())
        plan.specs |= jobs.specs
        for path, source in raw.downloads.items():
            plan.downloads[path] = {"url": source.url, "sha256": source.sha256}

    everything = {name: name for name in plan.specs}
    tasks = sorted({experiment.task for experiment in config.experiments.values()})
    for step, module in REPORTS.items():
        modules = [f"dualsl.tasks.{task}.{module}" for task in tasks if module]
        modules.insert(0, f"dualsl.steps.{step}")
        spec = plan.specs[step] = Spec(step, plan.results, step, modules, fingerprint(modules), {})
        if step == "collect":
            spec.settings, spec.needs = (
                {"preset": options.preset, "experiments": summaries},
                everything,
            )
    return plan
