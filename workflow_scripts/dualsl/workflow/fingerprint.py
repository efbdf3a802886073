"""Digests of the code that a job runs, blind to comments, docstrings, layout and file times."""

import ast
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from dualsl.files import digest_json, stamp

ROOT = Path(__file__).parents[2]
# These only word messages, so editing them must not retrain anything.
WORDING = {
    "dualsl.errors",
    "dualsl.steps.findings",
    "dualsl.training.progress",
    "dualsl.workflow.messages",
}


def fingerprint(modules: Iterable[str]) -> str:
    return digest_json(
        {name: inspect(source_of(name))[0] for name in imported_by(modules) - WORDING}
    )


def imported_by(modules: Iterable[str]) -> set[str]:
    """The modules, and all that they import from this package or the working folder."""
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += inspect(source_of(name))[1]
    return found


def source_of(module: str) -> Path:
    """This package's, or the user's own in the working folder."""
    home = ROOT if module.startswith("dualsl.") else Path.cwd()
    path = home / module.replace(".", "/")
    own_package = home != ROOT and (path / "__init__.py").exists()
    return path / "__init__.py" if own_package else path.with_name(f"{path.name}.py")


@cache
def inspect(path: Path) -> tuple[str, list[str]]:
    """A module's digest, which covers any file beside it that it names, and what it imports."""
    tree = ast.parse(path.read_bytes(), path)
    beside = {file.name: file for file in path.parent.iterdir() if file.is_file()}
    imports, assets = [], {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = (
                path.parents[node.level - 1].relative_to(Path.cwd()).parts if node.level else ()
            )
            module = ".".join([*package, *filter(None, [node.module])])
            imports += [module, *(f"{module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Constant) and node.value in beside:
            assets[node.value] = stamp(beside[str(node.value)])
    if path.is_relative_to(ROOT / "dualsl"):
        imports = [name for name in imports if name.startswith("dualsl.")]
    else:  # importing a.b also runs a/__init__.py
        imports += [name.rpartition(".")[0] for name in imports if "." in name]
    return digest_json([canonical(tree), assets]), list(filter(is_module, imports))


def is_module(name: str) -> bool:
    path = source_of(name)  # by listing, since some file systems would match `Model` to model.py
    return path.exists() and path in path.parent.iterdir()


def canonical(node: Any) -> Any:
    """The tree as lists, without what varies between Python versions: empty fields and strings."""
    if isinstance(node, list):
        return [canonical(item) for item in node if not is_inert(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: value for name, value in ast.iter_fields(node) if value not in (None, [])}
    if isinstance(node, ast.JoinedStr):
        fields = {"values": [part for part in node.values if getattr(part, "value", None) != ""]}
    return [type(node).__name__, {name: canonical(value) for name, value in fields.items()}]


def is_inert(node: Any) -> bool:
    """A docstring, or any other constant that stands alone as a statement."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
