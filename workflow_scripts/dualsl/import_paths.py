"""Code that a config or a spec names, so that only the job that runs it need import it."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from dualsl.errors import UserError

PACKAGE = Path(__file__).parent


class ImportPath(str):
    """`module:name`, in this package or in a module of the user's in the working folder."""

    @classmethod
    def of(cls, definition: Any) -> "ImportPath":
        return cls(f"{definition.__module__}:{definition.__qualname__}")

    @property
    def module(self) -> str:
        return self.partition(":")[0]

    @property
    def is_users(self) -> bool:
        return self.module.partition(".")[0] != "dualsl"

    def load(self) -> Any:
        if not self.is_users:
            return pkgutil.resolve_name(self)
        if not (source := source_of(self.module)):
            raise UserError(f"there is no {self.module}.py in the working folder.")
        if str(Path.cwd()) not in sys.path:
            sys.path.insert(0, str(Path.cwd()))
        try:
            return pkgutil.resolve_name(self)
        except (ImportError, AttributeError, SyntaxError, ValueError) as error:
            hint = " If it was written for an earlier dualsl, see the changelog." * (
                "'dualsl" in str(error)
            )
            raise UserError(f"{source.name}: {error}.{hint}") from None


def source_of(module: str, home: Path | None = None) -> Path | None:
    """This package's, or the user's own in the working folder."""
    if not all(part.isidentifier() for part in module.split(".")):
        return None
    if home is None:
        home = PACKAGE.parent if module.partition(".")[0] == "dualsl" else Path.cwd()
    path = home / module.replace(".", "/")
    for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
        # By listing, since some file systems would match `Model` to model.py.
        if file.exists() and file in file.parent.iterdir():
            return file
    return None
