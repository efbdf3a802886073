"""A stage's `model`: the settings of a network, which can build it. No torch."""

import importlib
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import PlainSerializer, PlainValidator

from dualsl.data.sides import Direction, Side
from dualsl.errors import UserError, unknown
from dualsl.import_paths import ImportPath
from dualsl.strict import Strict

if TYPE_CHECKING:
    from dualsl.models.model import Model

BUILT_IN = ("dualsl.models.built_in", "dualsl.models.pretrained.settings")


class Architecture(Strict):
    """A config chooses one as `architecture: module:Class`, or a built-in one by `known_as`."""

    known_as: ClassVar[str] = ""
    fits: ClassVar[list[Direction]] = []
    reads_text: ClassVar[bool] = False  # its model tokenises `batch.text(side)` itself

    def build(self, given: Side | None, target: Side) -> "Model":
        """A model of P(target | given), or of P(target)."""
        raise UserError(f"{type(self).__name__} needs a method `build`.")

    @classmethod
    def config_name(cls) -> str:
        return cls.known_as if cls.__module__ in BUILT_IN else ImportPath.of(cls)


def find_architecture(name: str) -> type[Architecture]:
    if ":" not in name:
        modules = map(importlib.import_module, BUILT_IN)
        kinds = (
            kind for module in modules for kind in filter(is_architecture, vars(module).values())
        )
        known = {kind.known_as: kind for kind in kinds if kind.known_as}
        if name not in known:
            raise UserError(f"{unknown('architecture', name, known)} Name yours as module:Class.")
        return known[name]
    if not is_architecture(kind := ImportPath(name).load()):
        raise UserError(f"{name} is not a subclass of dualsl.Architecture.")
    return kind


def is_architecture(definition: Any) -> bool:
    return isinstance(definition, type) and issubclass(definition, Architecture)


def from_settings(settings: Any) -> Architecture:
    """A key that the architecture lacks may be there as null."""
    if isinstance(settings, Architecture):
        return settings
    if not isinstance(settings, dict):
        raise ValueError(f"must hold `key: value` settings, not {settings!r}.")
    try:
        kind = find_architecture(str(settings["architecture"]))
    except UserError as error:
        raise ValueError(error) from None
    kept = (key for key in settings if settings[key] is not None or key in kind.model_fields)
    return kind.model_validate({key: settings[key] for key in kept if key != "architecture"})


def to_settings(architecture: Architecture) -> dict[str, Any]:
    return {"architecture": architecture.config_name(), **architecture.model_dump(mode="json")}


AnyArchitecture = Annotated[
    Architecture, PlainValidator(from_settings), PlainSerializer(to_settings)
]
