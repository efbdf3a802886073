"""Minimum risk training (Shen et al. 2016): maximise the expected sentence BLEU."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from dualsl.data.columns import pad
from dualsl.data.dataset import Batch
from dualsl.data.text.vocabulary import UNK
from dualsl.models.text.sampling import sample
from dualsl.models.text.translator import Translator
from dualsl.training.objectives.objective import Context, Objective

ORDERS = range(1, 5)


def build(context: Context, samples: int, sharpness: float) -> Objective:
    def objective(models: Mapping, batch: Batch) -> dict[str, Tensor]:
        return {role: risk(model, batch, samples, sharpness) for role, model in models.items()}

    return objective


def risk(model: Translator, batch: Batch, samples: int, sharpness: float) -> Tensor:
    """[batch]: minus the BLEU to expect of the distinct samples and the reference."""
    source, target = model.pair(batch)
    model.eval()  # the samples and their probabilities must come from one model
    drawn = sample(model.network, source, samples).tolist()
    torch.clear_autocast_cache()  # some versions of torch would reuse casts without gradients
    candidates: list[tuple[int, ...]] = []
    rows, gains = [], []
    for row, (sampled, reference) in enumerate(zip(drawn, target.tolist(), strict=True)):
        distinct = dict.fromkeys(tuple(filter(None, tokens)) for tokens in [reference, *sampled])
        words = [tokens[:-1] for tokens in distinct]
        candidates += distinct
        rows += [row] * len(distinct)
        gains += sentence_bleu(words, words[0])
    owners = source.new_tensor(rows)
    for module in model.modules():  # cuDNN takes gradients only in training mode
        module.training = not isinstance(module, torch.nn.Dropout)
    log_probs = model.network.log_prob(source, pad(candidates, source.device), owners)
    model.train()
    is_owner = owners == torch.arange(len(source), device=source.device)[:, None]
    shares = (sharpness * log_probs).where(is_owner, -torch.inf).softmax(1)
    return -(shares * log_probs.new_tensor(gains)).sum(1)


def sentence_bleu(hypotheses: Sequence[Sequence[int]], reference: Sequence[int]) -> list[float]:
    """From 0 to 1, with one added to the counts past unigrams. UNK matches nothing."""

    def ngrams(words: Sequence[int], order: int) -> Counter:
        return Counter(zip(*(words[start:] for start in range(order)), strict=False))

    wanted = [ngrams([-1 if word == UNK else word for word in reference], n) for n in ORDERS]
    scores = []
    for words in hypotheses:
        product = 1.0
        for order, right in zip(ORDERS, wanted, strict=True):
            found, smoothing = ngrams(words, order), order > 1
            product *= ((found & right).total() + smoothing) / max(found.total() + smoothing, 1)
        brevity = math.exp(min(0, 1 - len(reference) / max(len(words), 1)))
        scores.append(brevity * product ** (1 / len(ORDERS)))
    return scores
