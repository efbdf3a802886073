"""A module's definitions, reduced to what they compute: no comments, annotations or messages."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from dualsl.digests import digest_json

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOGGERS = ("log", "logger", "logging", "warnings", "messages")
LOGGING = ("debug", "info", "warn", "warning", "error", "exception", "say_once")


@dataclass
class Definition:
    """The top-level statements that define one name, or a static method."""

    nodes: list[ast.AST] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # that it uses, such as `prepared.draws`
    strings: set[str] = field(default_factory=set)
    cautious: bool = False  # a message counts if it makes calls, as `print(model.load(...))` does

    @cached_property
    def digest(self) -> str:
        """Also fills in `names` and `strings`."""
        return digest_json(self.canonical(self.nodes))

    def is_empty(self) -> bool:
        return all(map(self.leaves_out, self.nodes))

    def lists_sources(self) -> bool:
        """Whether it is a corpus that names its raw files."""
        members = (member for node in self.nodes for member in statements_of(node))
        return any(getattr(member, "name", None) == "sources" for member in members)

    def leaves_out(self, node: Any) -> bool:
        if not is_inert(node):
            return False
        return not self.cautious or sum(isinstance(inner, ast.Call) for inner in ast.walk(node)) < 2

    def canonical(self, node: Any) -> Any:
        """The tree as lists, without the empty fields and strings that vary between Pythons."""
        if isinstance(node, list):
            return [self.canonical(item) for item in node if not self.leaves_out(item)]
        if not isinstance(node, ast.AST):
            return repr(node)
        if isinstance(node, ast.Name | ast.Attribute) and (name := dotted(node)):
            self.names.add(name)
            return name
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            self.strings.add(node.value)
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            return ["Raise", dotted(node.exc.func)]
        fields = {name: value for name, value in ast.iter_fields(node) if value not in (None, [])}
        if isinstance(node, ast.JoinedStr):
            fields = {
                "values": [part for part in node.values if getattr(part, "value", None) != ""]
            }
        elif isinstance(node, ast.Call) and dotted(node.func) == "Metric":
            fields["keywords"] = [keyword for keyword in node.keywords if keyword.arg != "title"]
        elif isinstance(node, (*FUNCTIONS, ast.arg, ast.Assert)):
            fields = {
                n: value for n, value in fields.items() if n not in ("returns", "annotation", "msg")
            }
        return [
            type(node).__name__,
            {name: self.canonical(value) for name, value in fields.items()},
        ]


def dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        return (start := dotted(node.value)) and f"{start}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def is_inert(node: Any) -> bool:
    """A docstring, an import (its names are followed where they are used), or a message."""
    if not isinstance(node, ast.Expr):
        return isinstance(node, ast.Import | ast.ImportFrom)
    if not isinstance(node.value, ast.Call):
        return isinstance(node.value, ast.Constant)
    owner, _, function = (dotted(node.value.func) or "").rpartition(".")
    return function in LOGGING if owner in LOGGERS else (owner, function) == ("", "print")


@dataclass
class Module:
    definitions: dict[str, Definition]  # by name. "" holds the statements that define no name
    imports: dict[str, set[str]]  # each name → what it stands for; relative ones start with dots


@cache
def parse_module(source: bytes, path: str, whole: bool) -> Module:
    """With `whole`, the nameless definition is all of the module, in its order."""
    tree = ast.parse(source, path)
    module = Module(defaultdict(Definition, {"": Definition()}), defaultdict(set))
    body: list[ast.AST] = [node for node in tree.body if not runs_only_as_script(node)]
    for node in body:
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            module.definitions[node.name].nodes.append(node)
            for member in node.body if not whole else ():  # one that needs nothing of its class
                if isinstance(member, FUNCTIONS) and "staticmethod" in map(
                    dotted, member.decorator_list
                ):
                    module.definitions[f"{node.name}.{member.name}"].nodes.append(member)
        elif not isinstance(node, ast.Assign | ast.AnnAssign):
            module.definitions[""].nodes.append(node)
        else:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = [
                inner
                for target in targets
                for inner in ast.walk(target)
                if isinstance(inner, ast.Name)
            ]
            for name in names:  # a name that is only read, as in `a.b = 1`, is changed in place
                module.definitions[name.id * isinstance(name.ctx, ast.Store)].nodes.append(node)
    if whole:
        module.definitions[""] = Definition(body, cautious=True)
    for statement in statements_of(tree):
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                module.imports[alias.asname or alias.name].add(alias.name)
                if not alias.asname:
                    module.imports[first := alias.name.partition(".")[0]].add(first)
        elif isinstance(statement, ast.ImportFrom):
            package = "." * statement.level + (f"{statement.module}." if statement.module else "")
            for alias in statement.names:
                module.imports[alias.asname or alias.name].add(package + alias.name)
    return module


def runs_only_as_script(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and not node.orelse and "__main__" in ast.dump(node.test)


def statements_of(node: ast.AST) -> list[ast.AST]:
    """At any depth. Faster than `ast.walk`, which visits every expression too."""
    blocks = (
        getattr(node, name, []) for name in ("body", "orelse", "finalbody", "handlers", "cases")
    )
    return [
        inner for block in blocks for child in block for inner in (child, *statements_of(child))
    ]
