"""The base of all settings: frozen, and refusing any unknown key."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from dualsl.errors import unknown

Fraction = Annotated[float, Field(ge=0, lt=1)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def check_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("setting", key, cls.model_fields or ["(none)"]))
        return given


def as_list(value: Any) -> Any:
    """Lets `seeds=1` and `seeds=1,2` stand for lists."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return value if isinstance(value, list | tuple) else [value]


def nested(key: str, value: Any) -> dict[str, Any]:
    """The settings that a dotted key stands for."""
    first, _, rest = key.partition(".")
    return {first: nested(rest, value) if rest else value}


Listed = BeforeValidator(as_list)
