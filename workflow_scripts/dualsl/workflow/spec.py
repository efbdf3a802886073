"""A job's spec: all that the job reads of the configuration."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from dualsl.files import read_json

RECORD = "provenance.json"  # in each stored job's result
# The steps that span all experiments, and the module of each task that they use.
REPORTS = {"collect": None, "tables": "tables", "figures": "figures", "report": "tables"}
TRAINING_STEPS = ("train", "dual", "further")
# Parts of the prepared data, beside its splits: the vocabularies and facts, and the unpaired text.
COMMON = "common part"
UNPAIRED = {"x": "unpaired x", "y": "unpaired y"}

Record = dict[str, Any]  # the contents of a RECORD


@dataclass
class Spec:
    name: str  # EXPERIMENT/RULE/RUN
    results: str  # the preset's folder
    step: str  # the module of `dualsl.steps` that does the job
    modules: list[str]  # the step and the task's modules that it calls
    code: str  # their fingerprint
    settings: dict[str, Any]
    needs: dict[str, str] = field(default_factory=dict)  # what it calls each input → a job's name
    reads: list[str] | None = None  # these parts of the prepared data, or else all
    files: dict[str, str] = field(default_factory=dict)  # raw data, by path
    label: str = ""  # what that data is called
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    comparison: str | None = None  # shared with the jobs that must have run on like hardware
    config_keys: dict[str, str] = field(default_factory=dict)  # users' names for its settings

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
