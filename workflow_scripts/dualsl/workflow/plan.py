"""Every job that a configuration asks for. The rules look their inputs up here."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dualsl.files import FORMAT, digest_json, read_json, write_json
from dualsl.tasks.lookup import module_name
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
    downloads: dict[str, list]  # where each will be saved → the arguments of `download`

    def spec_text(self, job: str) -> str:
        return json.dumps({"format": FORMAT, **asdict(self.specs[job])}, sort_keys=True)

    def spec_path(self, job: str) -> str:
        """Named by its contents, so a change is seen even if Snakemake's records are lost."""
        return f"{self.results}/specs/{job}/{digest_json(self.spec_text(job))[:12]}.json"

    def write_spec(self, job: str) -> Path:
        """For running a job without Snakemake."""
        path = Path(self.spec_path(job))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.spec_text(job), encoding="utf-8")
        return path

    def needs(self, job: str) -> list[str]:
        spec = self.specs[job]
        folders = sorted({str(spec.input(need)) for need in spec.needs})
        files = list(map(Path, spec.files.values()))
        return folders + [
            path for path in self.downloads if any(file.is_relative_to(path) for file in files)
        ]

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
            plan.downloads[path] = [
                source.url,
                source.sha256 or "-",
                "optional" if source.optional else "required",
            ]

    everything = {name: name for name in plan.specs}
    tasks = sorted({experiment.task for experiment in config.experiments.values()})
    for step, module in REPORTS.items():
        modules = [module_name(task, module) for task in tasks if module]
        modules.insert(0, f"dualsl.steps.{step}")
        spec = plan.specs[step] = Spec(step, plan.results, step, modules, fingerprint(modules), {})
        if step == "collect":
            spec.settings, spec.needs = (
                {"preset": options.preset, "experiments": summaries},
                everything,
            )
    return plan
