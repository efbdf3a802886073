from functools import partial
from itertools import product
from typing import NamedTuple

import pytest
import torch

from dualsl.data.text.vocabulary import END, PAD
from dualsl.models.text import beam
from dualsl.models.text.beam import BuiltInHypotheses, beam_search
from dualsl.models.text.ensemble import Ensemble
from dualsl.models.text.rnnsearch import RNNSearch
from dualsl.models.text.softmax import Softmax
from dualsl.models.text.transformer import Transformer


class NoMemory(NamedTuple):
    rows: torch.Tensor


class Bigrams:
    """P(word | previous word), whatever the source."""

    def __init__(self, probs):
        self.log_probs = torch.tensor(probs).clamp(min=1e-30).log()
        self.output = Softmax(torch.nn.Embedding.from_pretrained(torch.eye(4)), tied=True)

    def encode(self, source):
        return NoMemory(source), source[:, :1]

    def step(self, memory, state, previous):
        return self.log_probs[previous], state


def search(decoder, source, width, limit):
    best = beam_search(decoder, torch.tensor([source]), width, torch.tensor([limit]))[0][0, 0]
    return best[best != PAD].tolist()


def test_a_longer_output_wins_after_length_normalisation():
    # Ending at once has probability 0.6. "2 3 END" has 0.4 * 0.9 * 0.9, which is 0.69 a token.
    model = Bigrams([[0, 1, 0, 0], [0, 0.6, 0.4, 0], [0, 0.1, 0, 0.9], [0, 0.9, 0.1, 0]])
    assert search(model, [2, END], width=1, limit=4) == [END]
    assert search(model, [2, END], width=50, limit=4) == [2, 3, END]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "build", [RNNSearch, partial(RNNSearch, cutoffs=[3]), partial(Transformer, layers=2, heads=3)]
)
def test_a_wide_beam_equals_exhaustive_search(build, seed):
    torch.manual_seed(seed)
    model = build(6, 5, 6, 6).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter.normal_()
    source = [3, 5, 2, END]
    outputs = [[*words, END] for n in range(4) for words in product([2, 3, 4], repeat=n)]

    def per_token(output):
        return model.log_prob(torch.tensor([source]), torch.tensor([output])) / len(output)

    assert search(model, source, width=100, limit=4) == max(outputs, key=per_token)
    three = beam_search(model, torch.tensor([source]), 100, torch.tensor([4]), keep=3)[0][
        0
    ].tolist()
    assert [list(filter(None, each)) for each in three] == sorted(outputs, key=per_token)[:-4:-1]


@pytest.mark.parametrize("members", [1, 2])
@torch.no_grad()
def test_a_transformer_forgets_only_the_tokens_that_no_hypothesis_has(members):
    torch.manual_seed(0)
    networks = [Transformer(9, 9, 6, 6, layers=2, heads=3).eval() for _ in range(members)]
    for network in networks:
        for parameter in network.parameters():
            parameter.normal_()
        network.output.bias[END] = -50
    model = Ensemble(*networks) if members == 2 else networks[0]
    source, limits = torch.tensor([[3, 5, END], [4, END, PAD], [8, 2, END]]), [40, 21, 30]
    hypotheses = BuiltInHypotheses(model, source)
    outputs, scores = beam.search(hypotheses, 4, torch.tensor(limits), keep=4)
    fresh = model.log_prob(source.repeat_interleave(4, 0), outputs.flatten(0, 1)).view(3, 4)
    assert (outputs != PAD).sum(2).tolist() == [[limit] * 4 for limit in limits]
    torch.testing.assert_close(scores, fresh / torch.tensor(limits)[:, None])
    assert hypotheses.state.size(2) < 1 + 4 * 39  # the tokens that were read
