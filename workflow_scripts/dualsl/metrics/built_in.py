"""The built-in metrics. A config names each as it is named here."""

import math
from typing import TYPE_CHECKING

import numpy as np

from dualsl.metrics import ngrams
from dualsl.metrics.metric import Metric, References, ratio

if TYPE_CHECKING:
    from dualsl.models.model import Outputs


def nats(outputs: "Outputs", references: References) -> np.ndarray:
    return -outputs.log_probs.double().numpy()


def nats_and_tokens(outputs: "Outputs", references: References) -> np.ndarray:
    return np.column_stack([nats(outputs, references), references.column.lengths])


def bits_per_dimension(outputs: "Outputs", references: References) -> np.ndarray:
    return nats(outputs, references) / (math.prod(references.side.shape) * math.log(2))


def percent_wrong(outputs: "Outputs", references: References) -> list[float]:
    pairs = zip(outputs.predictions, references.texts, strict=True)
    return [100 * (prediction not in right) for prediction, right in pairs]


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
    fits=[("text", "labels"), ("images", "labels"), ("numbers", "labels")],
)
bleu = Metric(
    "bleu",
    ngrams.of_words,
    higher_is_better=True,
    value=ngrams.bleu_of,
    title="BLEU",
    fits=[("text", "text")],
)
bleu_unk_replaced = Metric(
    "bleu_unk_replaced",
    ngrams.of_words_with_unk_replaced,
    higher_is_better=True,
    value=ngrams.bleu_of,
    title="BLEU with UNK replaced",
    fits=[("text", "text")],
)
sacrebleu = Metric(
    "sacrebleu",
    ngrams.of_raw_text,
    higher_is_better=True,
    value=ngrams.smoothed_bleu_of,
    title="sacreBLEU",
    fits=[("text", "text")],
    signature=ngrams.signature,
)
length_ratio = Metric(
    "length_ratio",
    ngrams.of_words,
    higher_is_better=None,
    fits=[("text", "text")],
)
