"""Every job that a configuration asks for. The rules look their inputs up here."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dualsl.digests import digest_json
from dualsl.errors import UserError
from dualsl.files import FORMAT, read_json, write_json
from dualsl.strict import Strict
from dualsl.workflow.config import Config
from dualsl.workflow.experiment_jobs import ExperimentJobs
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.sources import locate
from dualsl.workflow.spec import Spec, make_spec
from dualsl.workflow.step_settings import Collect


@dataclass
class Plan:
    results: str
    options: dict[str, Any]
    specs: dict[str, Spec]
    downloads: dict[str, list]  # where each will be saved → the arguments of `download`
    # Filled in for a run of the workflow.
    overrides: dict[str, Any] = field(default_factory=dict)  # its `--config`
    use_gpu: bool | None = True  # None on a cluster
    stale: dict[str, list[str]] = field(default_factory=dict)  # jobs and downloads, with reasons
    lacks_specs: bool = False

    @property
    def is_rehearsal(self) -> bool:
        return bool(self.specs["collect"].rehearsed_examples)

    @property
    def experiments(self) -> list[str]:
        """With each cell of a grid as one."""
        return [about["name"] for about in self.specs["collect"].settings["experiments"]]

    def spec_text(self, job: str) -> str:
        return json.dumps({"format": FORMAT, **vars(self.specs[job])}, sort_keys=True)

    def spec_path(self, job: str) -> str:
        """Named by its contents, so a job that outlives its run can tell that it is not wanted."""
        return f"{self.results}/specs/{job}/{digest_json(self.spec_text(job))[:12]}.json"

    def write_spec(self, job: str) -> Path:
        """In place of the job's earlier one."""
        path, text = Path(self.spec_path(job)), self.spec_text(job).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        for other in set(path.parent.glob("*.json")) - {path}:
            other.unlink()
        if not path.exists() or path.read_bytes() != text:
            path.write_bytes(text)
        return path

    def downloads_of(self, job: str) -> list[str]:
        files = list(map(Path, self.specs[job].files.values()))
        return [path for path in self.downloads if any(file.is_relative_to(path) for file in files)]

    def prepared_data(self) -> list[str]:
        return [str(spec.output) for spec in self.specs.values() if spec.step == "prepare"]

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Plan":
        fields = read_json(path)
        specs = {name: Spec(**spec) for name, spec in fields.pop("specs").items()}
        return cls(specs=specs, **fields)


def make_plan(config: Config, subfolder: str = "") -> Plan:
    options = config.options
    plan = Plan(
        str(Path("results", options.preset, subfolder)), options.model_dump(mode="json"), {}, {}
    )
    summaries, code = [], Code()
    cell_with: dict[str, str] = {}  # the digest of all its jobs' settings
    for name, experiment in config.experiments.items():
        raw = locate(name, experiment.data, options.data)
        jobs = ExperimentJobs(name, experiment, options, raw, plan.results, code)
        summaries.append(jobs.summary(config.cells[name]))
        plan.specs |= jobs.specs
        if (cell := config.cells[name]).values:
            work = [cell.experiment, [spec.settings for spec in jobs.specs.values()]]
            if (twin := cell_with.setdefault(digest_json(work), name)) != name:
                raise UserError(
                    f"config: {cell.experiment}.grid: {twin} and {name} would be the same study."
                    " No job reads that axis, or another setting overrides it: a variant, `start`,"
                    " or the top-level `sweep` or `extras`."
                )
        for path, source in raw.downloads.items():
            copies = [word or "-" for copy in source.copies() for word in copy]
            plan.downloads[path] = ["optional" if source.optional else "required", *copies]

    collect = Collect(preset=options.preset, experiments=summaries)
    earlier = {
        "collect": list(plan.specs),
        "tables": ["collect"],
        "figures": ["collect"],
        "report": ["collect", "tables", "figures"],
    }
    for step, names in earlier.items():
        settings, needs = collect if step == "collect" else Strict(), {name: name for name in names}
        plan.specs[step] = make_spec(step, plan.results, step, settings, code, needs=needs)
    return plan
