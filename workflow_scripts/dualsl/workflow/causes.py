"""What a result depends on, and in users' words, why an earlier one no longer serves."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from dualsl.data.prepared import COMMON
from dualsl.data.readers.opening import container
from dualsl.digests import digest_json, digest_path
from dualsl.import_paths import PACKAGE
from dualsl.workflow.fingerprint import Code, is_users
from dualsl.workflow.spec import Record, Spec
from dualsl.workflow.tracing import changed_files

Causes = dict[str, Any]
PROCEDURE = ("step", "code", "settings")
PART_NAMES = {
    COMMON: "vocabulary or classes",
    "train": "training data",
    "valid": "validation data",
    "train text": "training text",
}


def causes_of(spec: Spec, records: Mapping[str, Record]) -> Causes:
    """`records` are those of its inputs, by what it calls them."""
    settings, inputs = spec.settings, dict[str, str]()
    for need, record in records.items():
        if need == "sweep":  # of which it reads one number
            place = int(settings["lambda_scale"])
            settings = settings | {"lambda_scale": record["scales"][place - 1]}
        elif "parts" in record:
            parts = [COMMON, *spec.reads] if spec.reads is not None else record["parts"]
            inputs |= {f"data:{part}": record["parts"].get(part) for part in parts}
        else:
            inputs[need] = record["digest"]
    for key, known in settings.get("digests", {}).items():
        if known is None:  # a download without a checksum counts as what arrived
            inputs[key] = digest_path(container(Path(spec.files[key])))
    return {"step": spec.step, "code": spec.code, "inputs": inputs, "settings": settings}


def key_of(causes: Causes | Record) -> str:
    return digest_json({name: causes[name] for name in (*PROCEDURE, "inputs")})[:20]


def procedure_of(spec: Spec) -> str:
    """The same for all results of a job that differ only in their inputs."""
    return digest_json([getattr(spec, name) for name in PROCEDURE])[:20]


def code_by_module(spec: Spec, code: Code) -> dict[str, str]:
    """So that a later run can say which module was edited."""
    modules = {}
    for path, digests in code.digests(tuple(spec.modules)).items():
        name = os.path.relpath(path, Path.cwd() if is_users(path) else PACKAGE)
        modules[name] = digest_json(sorted(digests))[:8]
    return modules


def changes(spec: Spec, causes: Causes | None, earlier: Record, code: Code) -> Iterator[str]:
    """Each ends a sentence after "because". Without `causes`, its inputs are yet to be made."""
    if "files" not in earlier:
        yield "an earlier release of dualsl made its results"
        return
    settings = (causes or {}).get("settings", spec.settings)
    changed = [key for key in differences(earlier["settings"], settings) if key != "lambda_scale"]
    yield from (f"{config_key(spec, key)} changed" for key in changed)
    if spec.precision not in ("auto", earlier.get("precision", spec.precision)):
        yield "precision changed"
    if earlier["code"] != spec.code and not changed:
        modules = differences(earlier["modules"], code_by_module(spec, code))
        yield from (f"the code of {module} changed" for module in modules)
    for path in changed_files(earlier["read"], code):
        yield f"the code of {path} changed" if path.endswith(".py") else f"{path} changed"
    if causes:
        if earlier["settings"].get("lambda_scale") != settings.get("lambda_scale"):
            yield "the automatic sweep changed"
        for need in differences(earlier["inputs"], causes["inputs"]):
            if need.startswith("data:"):
                part = need.removeprefix("data:")
                yield f"the {PART_NAMES.get(part, part + ' data')} changed"
            elif need in spec.needs:
                yield f"the result of {spec.needs[need].partition('/')[2]} changed"
            elif need in spec.files:
                yield f"{spec.files[need]} changed"


def differences(before: Any, after: Any, key: str = "") -> Iterator[str]:
    """The dotted keys at which two nested mappings differ."""
    if isinstance(before, dict) and isinstance(after, dict):
        for name in sorted(before.keys() | after.keys()):
            yield from differences(before.get(name), after.get(name), f"{key}.{name}".lstrip("."))
    elif digest_json(before) != digest_json(after):  # a list equals a tuple
        yield key


def config_key(spec: Spec, key: str) -> str:
    section, _, name = key.partition(".")
    if section in ("digests", "formats"):
        return spec.files.get(name, "data.files")
    for prefix, users in spec.config_keys.items():
        if f"{key}.".startswith(f"{prefix}."):
            return users + key.removeprefix(prefix)
    return key
