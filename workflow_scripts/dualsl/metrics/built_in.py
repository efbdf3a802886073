"""The built-in metrics. A config names each as it is named here."""

import math
from typing import TYPE_CHECKING

import numpy as np

from dualsl.data.sides import Direction
from dualsl.metrics import matching, ngrams
from dualsl.metrics.metric import Metric, References, ratio

if TYPE_CHECKING:
    from dualsl.models.model import Outputs


def nats(outputs: "Outputs", references: References) -> np.ndarray:
    return -outputs.log_probs.double().numpy()


def nats_and_tokens(outputs: "Outputs", references: References) -> np.ndarray:
    return np.column_stack([nats(outputs, references), references.lengths])


def bits_per_dimension(outputs: "Outputs", references: References) -> np.ndarray:
    return nats(outputs, references) / (math.prod(references.side.shape) * math.log(2))


def percent_wrong(outputs: "Outputs", references: References) -> list[float]:
    pairs = zip(outputs.predictions, references.texts, strict=True)
    return [100 * (prediction not in right) for prediction, right in pairs]


def counts_by_class(outputs: "Outputs", references: References) -> np.ndarray:
    """Each class's hits, and then its mentions: as the prediction, and as the right label."""
    number = {name: label for label, name in enumerate(references.side.classes)}
    classes = np.arange(len(number))
    predicted = np.array([number.get(name, -1) for name in outputs.predictions])[:, None] == classes
    right = references.column.values[:, None] == classes
    return np.hstack([predicted & right, predicted.astype(np.uint8) + right])


def mean_f1(totals: np.ndarray) -> np.ndarray:
    """Over the classes that are predicted or right at least once."""
    hits, mentions = np.split(totals, 2, -1)
    return 200 * (hits / np.maximum(mentions, 1)).sum(-1) / np.maximum((mentions > 0).sum(-1), 1)


TEXT_TO_TEXT: list[Direction] = [("text", "text")]
TO_LABELS: list[Direction] = [("text", "labels"), ("images", "labels"), ("numbers", "labels")]

loss = Metric("loss", nats, higher_is_better=False)
perplexity = Metric(
    "perplexity",
    nats_and_tokens,
    higher_is_better=False,
    value=lambda totals: np.exp(ratio(totals)),
    fits=[(None, "text"), ("text", "text"), ("labels", "text")],
)
bpd = Metric(
    "bpd",
    bits_per_dimension,
    higher_is_better=False,
    title="bits/dim",
    fits=[(None, "images"), ("labels", "images")],
    by_class=True,
)
error = Metric(
    "error",
    percent_wrong,
    higher_is_better=False,
    title="error (%)",
    fits=TO_LABELS,
)
macro_f1 = Metric(
    "macro_f1",
    counts_by_class,
    higher_is_better=True,
    value=mean_f1,
    title="macro F1",
    fits=TO_LABELS,
)
bleu = Metric(
    "bleu",
    ngrams.of_words,
    higher_is_better=True,
    value=ngrams.bleu_of,
    title="BLEU",
    fits=TEXT_TO_TEXT,
)
bleu_unk_replaced = Metric(
    "bleu_unk_replaced",
    ngrams.of_words_with_unk_replaced,
    higher_is_better=True,
    value=ngrams.bleu_of,
    title="BLEU with UNK replaced",
    fits=TEXT_TO_TEXT,
)
sacrebleu = Metric(
    "sacrebleu",
    ngrams.of_raw_text,
    higher_is_better=True,
    value=ngrams.smoothed_bleu_of,
    title="sacreBLEU",
    fits=TEXT_TO_TEXT,
    signature=ngrams.signature,
)
length_ratio = Metric(
    "length_ratio",
    ngrams.of_words,
    higher_is_better=None,
    fits=TEXT_TO_TEXT,
)
chrf = Metric(
    "chrf",
    matching.character_ngrams,
    higher_is_better=True,
    value=matching.chrf_of,
    title="chrF",
    fits=TEXT_TO_TEXT,
)
exact_match = Metric(
    "exact_match",
    matching.percent_exact,
    higher_is_better=True,
    title="exact match (%)",
    fits=TEXT_TO_TEXT,
)
item_f1 = Metric(
    "item_f1",
    matching.shared_items,
    higher_is_better=True,
    title="item F1",
    fits=TEXT_TO_TEXT,
)
wer = Metric(
    "wer",
    matching.word_edits,
    higher_is_better=False,
    title="WER (%)",
    fits=TEXT_TO_TEXT,
)
cer = Metric(
    "cer",
    matching.character_edits,
    higher_is_better=False,
    title="CER (%)",
    fits=TEXT_TO_TEXT,
)
