"""Error, perplexity, and reviews written for each label."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dualsl.data.dataset import Dataset, Split
from dualsl.data.text.vocabulary import END, PAD, UNK, Vocabulary
from dualsl.files import write_lines
from dualsl.models.classifier import Classifier, evaluate_labels, recognised
from dualsl.models.model import Model, Outcome
from dualsl.models.noise import noise_by_row
from dualsl.models.text.language_model import LanguageModel
from dualsl.models.text.next_words import draw

WORDS_AT_ONCE = 128  # few enough that their distributions stay in the cache


def evaluate(model: Model, split: Split, data: Dataset, settings: dict) -> Outcome:
    if isinstance(model, Classifier):
        return evaluate_labels(model.classify(split), split, data)
    log_probs = model.score(split)
    statistics = np.stack([-log_probs.numpy(), split.x.lengths], 1)
    metrics = {"perplexity": model.summarise(log_probs, split)}
    return Outcome(log_probs, metrics, statistics=statistics)


def sample(
    model: LanguageModel, judge: Classifier, data: Dataset, settings: dict, seed: int, stem: Path
) -> float:
    """Writes `label<TAB>review` lines, and returns how many the judge recognises, in per cent."""
    classes, vocabulary = data.facts["classes"], Vocabulary.load(data.folder, "x")
    labels = torch.arange(len(classes), device=data.device).repeat_interleave(settings["samples"])
    length, temperature = settings["length"], settings["temperature"]
    reviews = write_reviews(model, labels, length, temperature, seed * len(labels))
    lines = (
        f"{classes[label]}\t{' '.join(vocabulary.decode(review))}"
        for label, review in zip(labels.tolist(), reviews.tolist(), strict=True)
    )
    write_lines(Path(f"{stem}.txt"), lines)
    return recognised(judge, reviews, labels)


@torch.no_grad()
def write_reviews(
    model: LanguageModel, labels: Tensor, length: int, temperature: float, seed: int
) -> Tensor:
    """Padded tokens [labels, up to length + 1], never UNK. One seed gives every model one noise."""
    model.eval()
    noise = noise_by_row(len(labels), (length,), seed).T
    columns, state = [torch.full_like(labels, END)], None
    ended = torch.zeros_like(labels, dtype=torch.bool)
    for uniform in noise.to(labels.device):
        features, state = model.features(columns[-1][:, None], labels, state)
        words = torch.full_like(labels, PAD)
        for rows in (~ended).nonzero()[:, 0].split(WORDS_AT_ONCE):
            log_probs = model.output.log_prob(features[rows, 0])
            log_probs[:, [PAD, UNK]] = -torch.inf
            words[rows] = draw(log_probs.div_(temperature), uniform[rows])
        columns.append(words)
        ended = ended | (words == END)
        if ended.all():
            break
    return torch.stack([*columns[1:], torch.where(ended, PAD, END)], 1)
