"""Error, perplexity, and reviews written for each label."""

from pathlib import Path

import torch
from torch import Tensor

from dualsl.files import write_lines
from dualsl.tasks.classification import Classifier, evaluate_classifier, recognised
from dualsl.text.language_model import LanguageModel
from dualsl.text.vocabulary import END, PAD, UNK, Vocabulary
from dualsl.training.dataset import Dataset, Split
from dualsl.training.model import Model, Outcome


def evaluate(model: Model, split: Split, data: Dataset, settings: dict) -> Outcome:
    if isinstance(model, Classifier):
        return evaluate_classifier(model, split, data)
    log_probs = model.score(split)
    return Outcome(log_probs, {"perplexity": model.summarise(log_probs, split)})


def sample(
    model: LanguageModel, judge: Classifier, data: Dataset, settings: dict, seed: int, stem: Path
) -> float:
    """Writes `label<TAB>review` lines, and returns how many the judge recognises, in per cent."""
    classes, vocabulary = data.facts["classes"], Vocabulary.load(data.folder, "x")
    labels = torch.arange(len(classes), device=data.device).repeat_interleave(settings["samples"])
    reviews = write_reviews(model, labels, settings["length"], settings["temperature"], seed)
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
    noise = torch.rand(length, len(labels), 1, generator=torch.Generator().manual_seed(seed))
    columns, state = [torch.full_like(labels, END)[:, None]], None
    ended = torch.zeros_like(columns[0], dtype=torch.bool)
    for uniform in noise.to(labels.device):
        features, state = model.features(columns[-1], labels, state)
        log_probs = model.output.log_prob(features[:, 0])
        log_probs[:, [PAD, UNK]] = -torch.inf
        totals = (log_probs / temperature).softmax(1).cumsum(1)
        words = torch.searchsorted(totals, (1 - uniform) * totals[:, -1:])
        columns.append(words.masked_fill(ended, PAD))
        ended = ended | (words == END)
        if ended.all():
            break
    return torch.cat([*columns[1:], torch.where(ended, PAD, END)], 1)
