"""A job's spec: all that the job reads of the configuration."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from dualsl.files import read_json
from dualsl.import_paths import ImportPath
from dualsl.models.architecture import Architecture
from dualsl.strict import Strict
from dualsl.workflow.fingerprint import Code

RECORD = "provenance.json"  # in each stored job's result
VERDICT = "verdict.txt"  # in the preset's folder: the sentences with which the report opens
REPORTS = ("collect", "tables", "figures", "report")  # the steps that span all experiments
TRAINING_STEPS = ("marginal", "baseline", "dual")

Record = dict[str, Any]  # the contents of a RECORD


@dataclass
class Spec:
    name: str  # EXPERIMENT/RULE/RUN
    results: str  # the preset's folder
    step: str  # its rule, and the module of `dualsl.steps` that does the job
    modules: list[str]  # that module, and the code that the settings name
    code: str  # their fingerprint
    settings: dict[str, Any]  # the step's class in `step_settings`, as JSON
    needs: dict[str, str] = field(default_factory=dict)  # what it calls each input → a job's name
    reads: list[str] | None = None  # these parts of the prepared data, or else all
    files: dict[str, str] = field(default_factory=dict)  # raw data, by path
    label: str = ""  # what that data is called
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    comparison: str | None = None  # shared with the jobs that must have run on like hardware
    config_keys: dict[str, str] = field(default_factory=dict)  # users' names for its settings
    rehearsed_examples: int = 0  # in a rehearsal: how many are scored and evaluated

    @classmethod
    def read(cls, path: Path) -> "Spec":
        return cls(**read_json(path))

    @property
    def output(self) -> Path:
        return self.folder_of(self.name)

    @property
    def trains(self) -> bool:
        return self.step in TRAINING_STEPS

    def input(self, need: str) -> Path:
        return self.folder_of(self.needs[need])

    def record_of(self, need: str) -> Record:
        return read_json(self.input(need) / RECORD)

    def folder_of(self, job: str) -> Path:
        return Path(self.results, "work", job)


def make_spec(
    name: str, results: str, step: str, settings: Strict, code: Code, **fields: Any
) -> Spec:
    named = {
        ImportPath.of(type(part)) if isinstance(part, Architecture) else part
        for part in code_named_in(settings)
    }
    modules = [f"dualsl.steps.{step}", *sorted(named)]
    return Spec(
        name,
        results,
        step,
        modules,
        code.fingerprint(modules),
        settings.model_dump(mode="json"),
        **fields,
    )


def code_named_in(value: Any) -> Iterator[ImportPath | Architecture]:
    if isinstance(value, ImportPath | Architecture):
        yield value
    elif isinstance(value, Strict):
        yield from code_named_in(vars(value))
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from code_named_in(part)
