"""The built-in architectures. Each imports its network only to build it, since torch is slow to
import and every run reads these settings.
"""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from dualsl.data.sides import Side
from dualsl.models.architecture import Architecture
from dualsl.strict import Fraction

if TYPE_CHECKING:
    from dualsl.models.model import Model


def check_rising(cutoffs: tuple[int, ...]) -> tuple[int, ...]:
    if list(cutoffs) != sorted(set(cutoffs)):
        raise ValueError("cutoffs must rise")
    return cutoffs


MOST_BEAM = 200
Beam = Annotated[int, Field(ge=1, le=MOST_BEAM)]
# The word ranks at which the softmax's clusters start. The three special tokens stay before them.
Cutoffs = Annotated[tuple[Annotated[int, Field(ge=3)], ...], AfterValidator(check_rising)]


class TextDecoder(Architecture):
    embedding: PositiveInt
    hidden: PositiveInt  # of the recurrent layers, or of a Transformer's feed-forward blocks
    dropout: Fraction = 0.0
    tied: bool = False  # the softmax shares the target embedding's matrix
    cutoffs: Cutoffs = ()


class LSTMArchitecture(TextDecoder):
    known_as = "lstm"
    fits = [(None, "text"), ("labels", "text")]

    def build(self, given: Side | None, target: Side) -> "Model":
        if given:
            from dualsl.models.text.generator import TextGenerator

            return TextGenerator(target, len(given.classes), **dict(self))
        from dualsl.models.text.language_model import LanguageModel

        return LanguageModel(target.name, len(target.vocabulary), **dict(self))


class Translating(TextDecoder):
    fits = [("text", "text")]

    label_smoothing: Fraction = 0.0
    valid_beam: Beam = 1  # for the metric that is measured during training

    def translator(self, network: Any, given: Side | None, target: Side) -> "Model":
        from dualsl.models.text.translator import Translator

        assert given
        sizes = self.model_dump(exclude={"label_smoothing", "valid_beam"})
        built = network(len(given.vocabulary), len(target.vocabulary), **sizes)
        return Translator(built, given, target, self.valid_beam, self.label_smoothing)


class RNNSearchArchitecture(Translating):
    known_as = "rnnsearch"

    attention: PositiveInt | None = None  # twice `hidden` unless set
    copying: bool = False  # it may raise the score of the source word that it attends to

    def build(self, given: Side | None, target: Side) -> "Model":
        from dualsl.models.text import rnnsearch

        return self.translator(rnnsearch.RNNSearch, given, target)


class TransformerArchitecture(Translating):
    known_as = "transformer"

    layers: PositiveInt  # of the encoder, and of the decoder
    heads: PositiveInt

    @model_validator(mode="after")
    def check_heads(self) -> Self:
        if self.embedding % (2 * self.heads):
            raise ValueError("`embedding` must be a multiple of twice `heads`.")
        return self

    def build(self, given: Side | None, target: Side) -> "Model":
        from dualsl.models.text import transformer

        return self.translator(transformer.Transformer, given, target)


class LSTMClassifierArchitecture(Architecture):
    known_as = "lstm_classifier"
    fits = [("text", "labels")]

    embedding: PositiveInt
    hidden: PositiveInt
    pooling: Literal["last", "mean", "max"] = "last"
    embedding_dropout: Fraction = 0.0
    state_dropout: Fraction = 0.0
    ngrams: NonNegativeInt = 0  # so many of the commonest get a linear model, which also votes

    def build(self, given: Side | None, target: Side) -> "Model":
        from dualsl.models.text.lstm_classifier import TextClassifier

        assert given
        return TextClassifier(len(given.vocabulary), len(target.classes), **dict(self))


class ResNetArchitecture(Architecture):
    known_as = "resnet"
    fits = [("images", "labels")]

    depth: int
    width: PositiveInt = 16
    padding: NonNegativeInt = 4  # pixels around the image, from which random crops are taken
    flip: bool = True  # mirror half of the training images

    @field_validator("depth")
    @classmethod
    def check_depth(cls, depth: int) -> int:
        if depth < 8 or depth % 6 != 2:
            raise ValueError(f"must be 6n + 2, such as 8, 14, 20, 32 or 110, not {depth}.")
        return depth

    def build(self, given: Side | None, target: Side) -> "Model":
        from dualsl.models.images.resnet import ImageClassifier

        assert given
        return ImageClassifier(len(target.classes), given.shape[0], **dict(self))


class ConvNetArchitecture(ResNetArchitecture):
    known_as = "convnet"

    def build(self, given: Side | None, target: Side) -> "Model":
        from dualsl.models.images.convnet import ConvNet

        assert given
        return ConvNet(len(target.classes), given.shape[0], **dict(self))


class PixelCNNArchitecture(Architecture):
    known_as = "pixelcnn"
    fits = [(None, "images"), ("labels", "images")]

    blocks: PositiveInt
    filters: PositiveInt
    mixtures: PositiveInt = 10
    dropout: Fraction = 0.5
    layout: Annotated[int, Field(ge=0, le=32)] = 0  # cells a side of each class's learnt map
    kept_images: PositiveInt | None = None  # whose activations are kept in bf16; half in fp32

    def build(self, given: Side | None, target: Side) -> "Model":
        from dualsl.models.images.generator import ImageModel

        return ImageModel(target.shape, len(given.classes) if given else 0, **dict(self))
