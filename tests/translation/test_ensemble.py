"""Two translators as one, against their own probabilities of each next word."""

import copy

import numpy as np
import pytest
import torch

from dualsl.data.text.vocabulary import PAD
from support import TRANSFORMER, translate, translation_data, translators


@pytest.mark.parametrize("changes", [{"cutoffs": [8]}, TRANSFORMER])
@torch.no_grad()
def test_both_choose_each_word(tmp_path, changes):
    data = translation_data(tmp_path)
    first = translators(data, **changes)["primal"].eval()
    second = copy.deepcopy(first)
    for weight in second.parameters():
        weight += torch.randn_like(weight) / 3
    ensemble = copy.deepcopy(first).ensembled(second)

    def expected(source, target):
        networks = first.network, second.network
        mean = sum(net.output.log_prob(net.features(source, target)) for net in networks) / 2
        chosen = mean.log_softmax(2).gather(2, target[..., None])[..., 0]
        return (chosen * (target != PAD)).sum(1)

    batch = data.splits["test"].take(np.arange(10))
    torch.testing.assert_close(ensemble.log_prob(batch), expected(batch.x, batch.y))
    together = translate(ensemble, data, "test", beam=3)
    for found in together.beams:
        best = found.outputs[:, 0]
        scores = expected(found.source, best) / (best != PAD).sum(1)
        torch.testing.assert_close(found.scores[:, 0], scores)
    assert together.answers != translate(first, data, "test", beam=3).answers
