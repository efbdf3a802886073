"""Transformers' classifiers of text and of images."""

from pathlib import Path
from typing import Any

import transformers
from torch import Tensor

from dualsl.data.dataset import Batch
from dualsl.data.labelled import value_of
from dualsl.data.sides import Side
from dualsl.data.text.pretrained import LOCAL, load_config, load_tokeniser, positions_of, quietly
from dualsl.errors import UserError
from dualsl.models.classifier import Classifier
from dualsl.models.kernels.cheap_dropout import with_cheap_dropout
from dualsl.models.pretrained.network import TransformersModel, reading, wrong_kind
from dualsl.models.pretrained.prompts import label_words
from dualsl.models.pretrained.settings import HuggingFace
from dualsl.models.pretrained.tokens import padded


def build_classifier(settings: HuggingFace, given: Side, target: Side) -> Classifier:
    kind = ImageClassifier if "shape" in given.facts else TextClassifier
    with reading(settings.name):
        return kind(settings, settings.folder(target), label_words(settings, target))


class TransformersClassifier(TransformersModel, Classifier):
    def load_head(
        self, settings: HuggingFace, folder: Path, kind: Any, config: Any, labels: list[str]
    ) -> None:
        """It keeps the model's own classes if ours are among them, in whatever order."""
        theirs = {value_of(name): int(number) for number, name in config.id2label.items()}
        self.knows_classes = all(value_of(label) in theirs for label in labels)
        if self.knows_classes:
            self.columns = [theirs[value_of(label)] for label in labels]
        else:
            self.columns = list(range(len(labels)))
            config.id2label = dict(enumerate(labels))
            config.label2id = {label: number for number, label in enumerate(labels)}
        self.load(settings, folder, kind, config, "")

    def leave_untrained(self) -> None:
        if self.new_weights or not self.knows_classes:
            raise UserError(
                f"{self.settings.name} was not trained on these classes, so it needs `training`."
                " If it knows them by other names, give those in its `labels`."
            )
        super().leave_untrained()

    def classify(self, **inputs: Tensor) -> Tensor:
        with with_cheap_dropout(self.network):
            logits: Tensor = self.network(**inputs).logits
        return logits[:, self.columns]


class TextClassifier(TransformersClassifier):
    def __init__(self, settings: HuggingFace, folder: Path, labels: list[str]) -> None:
        super().__init__()
        config = load_config(folder)
        if type(config) not in transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING:
            raise wrong_kind(settings.name, config, "one that can classify text")
        self.tokeniser = load_tokeniser(folder)
        if getattr(config, "pad_token_id", None) is None:  # by which a causal model finds the end
            config.pad_token_id = self.tokeniser.eos_token_id
        self.pad, self.positions = config.pad_token_id, positions_of(config, self.tokeniser)
        kind = transformers.AutoModelForSequenceClassification
        self.load_head(settings, folder, kind, config, labels)

    def logits(self, batch: Batch) -> Tensor:
        texts = [(self.settings.prefix or "") + text for text in batch.text("x")]
        # Only a generated sample, for the judge, can be too long: the data has been cut to fit.
        rows = self.tokeniser(texts, truncation=True, max_length=self.positions).input_ids
        tokens, real = padded([row or [self.pad] for row in rows], self.pad, batch.x.device)
        return self.classify(input_ids=tokens, attention_mask=real)


class ImageClassifier(TransformersClassifier):
    @quietly()
    def __init__(self, settings: HuggingFace, folder: Path, labels: list[str]) -> None:
        super().__init__()
        config = load_config(folder)
        if type(config) not in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING:
            raise wrong_kind(settings.name, config, "one that can classify images")
        self.processor = transformers.AutoImageProcessor.from_pretrained(folder, **LOCAL)
        self.channels = getattr(config, "num_channels", 3)
        kind = transformers.AutoModelForImageClassification
        self.load_head(settings, folder, kind, config, labels)

    def logits(self, batch: Batch) -> Tensor:
        images = batch.x.expand(-1, self.channels, -1, -1)  # a grey one, in every colour
        pixels = self.processor(images, input_data_format="channels_first", return_tensors="pt")
        return self.classify(pixel_values=pixels.pixel_values.to(batch.x.device))
