"""Digests of the code that computes a job's result, and of no other.

From the job's step, and the code that its settings name, each name is followed to its definition,
and so on. Only the functions, classes and constants that this reaches count, wherever they stand.
A user's own module counts whole, since it may reach its parts in ways that cannot be followed.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from dualsl.digests import digest_json, digest_path
from dualsl.errors import UserError
from dualsl.import_paths import PACKAGE, source_of
from dualsl.workflow.syntax import Definition, Module, parse_module

# These only word messages, so editing them must not retrain anything.
WORDING = {
    PACKAGE / name
    for name in ("errors.py", "steps/findings.py", "training/progress.py", "workflow/messages.py")
}
# Libraries open these in C, where `tracing.py` cannot see it.
OPENED_IN_C = (".safetensors", ".parquet", ".arrow", ".feather", ".h5", ".hdf5", ".onnx", ".model")

Place = tuple[Path, str]  # a definition's module and name


class Code:
    """The source files as they are now."""

    def __init__(self) -> None:
        self.module = cache(self._module)
        self.find = cache(source_of)
        self.follow = cache(self._follow)
        self.digests = cache(self._digests)
        self.files_beside = cache(lambda folder: {file.name for file in folder.iterdir()})

    def fingerprint(self, modules: Iterable[str]) -> str:
        """Each is a module, or `module:name` for one of its definitions."""
        by_module = self.digests(tuple(modules)).values()
        return digest_json(sorted(digest for digests in by_module for digest in digests))

    def _digests(self, modules: tuple[str, ...]) -> dict[Path, list[str]]:
        roots: list[Place] = []
        for module, _, name in (entry.partition(":") for entry in modules):
            if not (path := self.find(module)):
                raise UserError(f"there is no module {module}, which an arm or a setting names.")
            alone = name and name in self.module(path).definitions and not is_users(path)
            roots += [(path, name)] if alone else self.whole(path)
        return self.digests_from(roots)

    def digests_from(self, roots: Iterable[Place]) -> dict[Path, list[str]]:
        """Of all definitions that they reach, by module."""
        reached, new = set[Place](), set(roots)
        while new:
            reached |= new
            new = {
                used for place in new for used in (*self.follow(place)[1], (place[0], ""))
            } - reached
        digests: dict[Path, list[str]] = defaultdict(list)
        for place in reached:
            if not self.definition(place).is_empty():  # or moving a function would count
                digests[place[0]].append(self.follow(place)[0])
        return digests

    def _module(self, path: Path) -> Module:
        try:
            return parse_module(path.read_bytes(), str(path), whole=is_users(path))
        except SyntaxError as error:
            raise UserError(f"{path}, line {error.lineno}: {error.msg}.") from None

    def definition(self, place: Place) -> Definition:
        return self.module(place[0]).definitions[place[1]]

    def _follow(self, place: Place) -> tuple[str, list[Place]]:
        """A definition's digest, which covers what its names stand for, and where those are."""
        path, definition = place[0], self.definition(place)
        syntax, used, meanings = definition.digest, list[Place](), []
        names = sorted(definition.names)
        if not place[1] and is_users(path):  # importing a module of the user's runs all of it
            names += sorted(self.module(path).imports)
        for name in names:
            for target in self.resolve(path, name):
                if isinstance(target, str):
                    meanings.append(f"{name} {target}")
                elif target[0] not in WORDING:
                    used.append(target)
                    meanings.append(f"{name} {self.definition(target).digest}")
        files = {name: digest_path(file) for name, file in self.named_files(place)}
        return digest_json([syntax, sorted(meanings), files]), used

    def named_files(self, place: Place) -> Iterator[tuple[str, Path]]:
        """Such as a template beside the module."""
        path, users = place[0], is_users(place[0])
        if users and (
            not place[1] or self.definition(place).lists_sources()
        ):  # inputs of their own
            return
        for name in self.definition(place).strings:
            wanted = name.endswith(OPENED_IN_C) if users else not name.endswith(".py")
            nearby = wanted and name.partition("/")[0] in self.files_beside(path.parent)
            if nearby and (file := path.parent / name).is_file():
                yield name, file

    def whole(self, path: Path) -> list[Place]:
        return [(path, name) for name in self.module(path).definitions]

    def resolve(self, path: Path, name: str) -> Iterator[Place | str]:
        """The definitions that a dotted name may stand for, or its full name in another package."""
        module, (first, *rest) = self.module(path), name.split(".")
        if first in module.definitions:
            yield path, first
        for star in sorted(module.imports.get("*", ())):
            yield from self.resolve_import(path, star.removesuffix(".*"), [first, *rest])
        if name in module.imports:  # as after `import a.b`
            first, rest = name, []
        for target in sorted(module.imports.get(first, ())):
            yield from self.resolve_import(path, target.removesuffix(".*"), rest)

    def resolve_import(self, path: Path, target: str, rest: list[str]) -> Iterator[Place | str]:
        level = len(target) - len(target.lstrip("."))  # of a relative import
        parts = [*target[level:].split("."), *rest]
        home = path.parents[level - 1] if level else None
        modules = [self.find(".".join(parts[:end]), home) for end in range(1, len(parts) + 1)]
        if not (found := [(end, file) for end, file in enumerate(modules, 1) if file]):
            yield ".".join(parts)
            return
        end, module = found[-1]
        if is_users(module):
            yield from (place for _, file in found for place in self.whole(file))
        elif parts[end:]:
            yield from self.resolve(module, ".".join(parts[end:]))
        elif module.name != "__init__.py":
            yield from self.whole(module)


def is_users(path: Path) -> bool:
    return not path.is_relative_to(PACKAGE)
