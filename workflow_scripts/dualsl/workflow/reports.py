"""Whether the tables, figures and finished models are current. They are cheap, so never stored."""

from collections.abc import Mapping
from pathlib import Path

from dualsl.digests import digest_json, digest_path
from dualsl.files import names_under, read_json, write_json
from dualsl.workflow import copies
from dualsl.workflow.spec import REPORTS, VERDICT, Record, Spec


def outputs_of(spec: Spec) -> list[str]:
    """Within the preset's folder."""
    if spec.step != "collect":
        return ["report.html", VERDICT] if spec.step == "report" else [spec.step]
    models = [f"models/{experiment['name']}" for experiment in spec.settings["experiments"]]
    return ["metrics.csv", "provenance.json", "predictions", *models]


def record_path(results: str, step: str) -> Path:
    return Path(results, "work", f"{step}.json")


def key_of(spec: Spec, records: Mapping[str, Record]) -> str:
    return digest_json([spec.code, spec.settings, records])


def input_records(spec: Spec) -> dict[str, Record]:
    return {
        need: read_json(record_path(spec.results, need))
        if need in REPORTS
        else spec.record_of(need)
        for need in spec.needs
    }


def write_record(spec: Spec, records: Mapping[str, Record]) -> None:
    home, files = Path(spec.results), []
    for output in outputs_of(spec):
        inside = names_under(home / output) if (home / output).is_dir() else [""]
        files += [str(Path(output, name)) for name in inside]
    record = {"key": key_of(spec, records), "files": {n: digest_path(home / n) for n in files}}
    write_json(record_path(spec.results, spec.step), record)


def current_record(spec: Spec, records: Mapping[str, Record]) -> Record | None:
    """If it was made from these inputs, and every file of it is as it was written."""
    try:
        record = read_json(record_path(spec.results, spec.step))
        current = record["key"] == key_of(spec, records)
        return record if current and copies.is_whole(Path(spec.results), record["files"]) else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
