"""The architectures that start from stored weights. No torch, and no Transformers."""

import re
import zlib
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from dualsl.data.prepared import PRETRAINED
from dualsl.data.sides import Side
from dualsl.models.architecture import Architecture

if TYPE_CHECKING:
    from dualsl.models.model import Model

Text = Annotated[str, BeforeValidator(str)]  # YAML reads some labels and revisions as numbers
MISSING = "a model of Hugging Face needs {}: pip install 'dualsl[huggingface]'"


class Pretrained(Architecture):
    """Preparing the data also fetches its files, so that no later job needs the network."""

    def origin(self) -> tuple[str, str | None] | None:
        """A path or a name on the hub, and a revision. None if it starts from scratch."""
        raise NotImplementedError

    def place(self) -> str | None:
        """Of its files, within prepared data or a finished model."""
        if not (origin := self.origin()):
            return None
        name = re.sub(r"[^\w-]", "_", Path(origin[0]).name)
        return f"{PRETRAINED}/{name}-{zlib.crc32(repr(origin).encode()):08x}"

    def folder(self, side: Side) -> Path:
        return side.folder / str(self.place())


def places_of(models: Iterable[Architecture]) -> list[str]:
    places = (model.place() for model in models if isinstance(model, Pretrained))
    return sorted(set(filter(None, places)))


class HuggingFace(Pretrained):
    known_as = "huggingface"
    fits = [
        (None, "text"),
        ("text", "text"),
        ("labels", "text"),
        ("text", "labels"),
        ("images", "labels"),
    ]
    reads_text = True

    name: Annotated[str, Field(min_length=1)]  # on the hub, or a folder
    revision: Text | None = None
    prefix: str | None = None  # before each input. Unless set, T5 is told what to translate
    separator: str = "\n"  # between a causal model's input and its output
    tags: tuple[str, str] | None = None  # a multilingual model's, of its source and its target
    labels: dict[Text, Text] = {}  # the model's wording of each class, if not the data's
    lora: PositiveInt | None = None  # the rank of adapters, which are then all that trains

    @model_validator(mode="after")
    def check_installed(self) -> Self:
        for library in ["transformers", *["peft"] * bool(self.lora)]:
            if not find_spec(library):
                raise ValueError(MISSING.format(library))
        return self

    def origin(self) -> tuple[str, str | None]:
        return self.name, self.revision

    def build(self, given: Side | None, target: Side) -> "Model":
        if target.name == "y" and "classes" in target.facts:
            from dualsl.models.pretrained.classifiers import build_classifier

            assert given
            return build_classifier(self, given, target)
        from dualsl.models.pretrained.writers import build_writer

        return build_writer(self, given, target)


class Torchvision(Pretrained):
    known_as = "torchvision"
    fits = [("images", "labels")]

    name: str  # as `torchvision.models.get_model` knows it
    weights: Path | None = None  # a .pth or .safetensors file
    size: PositiveInt | None = (
        None  # pixels a side to scale images to; with weights, 224 unless set
    )
    padding: NonNegativeInt = 0  # for random crops, as in `resnet`
    flip: bool = False

    def origin(self) -> tuple[str, None] | None:
        return (str(self.weights), None) if self.weights else None

    def build(self, given: Side | None, target: Side) -> "Model":
        from dualsl.models.pretrained.vision import VisionClassifier

        return VisionClassifier(self, target)
