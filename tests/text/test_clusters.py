"""The clustered softmax and its shortcuts, against the distribution written out in full."""

import pytest
import torch

from dualsl.data.text.vocabulary import END, PAD
from dualsl.models.text.next_words import best_continuations, draw_words, top
from dualsl.models.text.softmax import Softmax


@pytest.fixture
def output():
    torch.manual_seed(0)
    output = Softmax(torch.nn.Embedding(20, 5), tied=True, cutoffs=[4, 9, 50]).double()
    torch.nn.init.normal_(output.bias)
    torch.nn.init.normal_(output.cluster_bias)
    return output


def written_out(output, features):
    words = features @ output.weight.T + output.bias
    clusters = features @ output.cluster_weight.T + output.cluster_bias
    head = torch.cat([words[..., :4], clusters], -1).softmax(-1)
    first, second = words[..., 4:9].softmax(-1), words[..., 9:].softmax(-1)
    return torch.cat([head[..., :4], head[..., 4:5] * first, head[..., 5:] * second], -1).log()


@pytest.mark.parametrize("targets", [[0, 3, 4, 8, 9, 19, 2], [1] * 7])
def test_values_and_gradients(output, targets):
    features = torch.randn(7, 5, dtype=torch.float64, requires_grad=True)
    plain = written_out(output, features)
    torch.testing.assert_close(output.log_prob(features), plain)
    ours, plain = output(features, torch.tensor(targets)), plain[range(7), targets]
    weights, inputs = torch.randn_like(ours), [features, *output.parameters()]
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(own @ weights, inputs) for own in (ours, plain))
    )


def test_label_smoothing_spreads_over_each_of_a_words_two_choices(output):
    features = torch.randn(1, 5, dtype=torch.float64)
    head, tail, _ = (level.log_probs(features)[0] for level in output.levels())
    expected = head[4] - head.mean() + tail[2] - tail.mean()
    torch.testing.assert_close(output.margin(features, torch.tensor([6]))[0], expected)


@torch.no_grad()
@pytest.mark.parametrize("width", [1, 3, 12, 30])
def test_skipping_clusters_loses_no_continuation(output, width):
    features, scores = 2 * torch.randn(40, 2, 5).double(), torch.randn(40, 2).double()
    must_end = torch.arange(40) == 7
    totals = written_out(output, features) + scores[..., None]
    totals[..., PAD] = totals[7, :, END + 1 :] = -torch.inf
    best, parents, words = best_continuations(output.levels(), features, scores, must_end, width)
    torch.testing.assert_close(best, totals.flatten(1).topk(width).values)
    real = best.isfinite()
    torch.testing.assert_close(best[real], totals[torch.arange(40)[:, None], parents, words][real])


@pytest.mark.parametrize("columns", [2, 1024, 1055])
def test_top_is_topk(columns):
    values = torch.randn(50, columns)
    values[0, -1] = 9
    torch.testing.assert_close(top(values, 3), tuple(values.topk(min(3, columns))))


@torch.no_grad()
def test_drawn_words_follow_the_distribution(output):
    features = torch.randn(1, 5).double()
    output.bias[PAD] = -50
    shares = draw_words(output.levels(), features.expand(40_000, 5)).bincount(minlength=20) / 40_000
    expected = written_out(output, features)[0].exp().float()
    torch.testing.assert_close(shares, expected, atol=0.008, rtol=0)


@pytest.mark.parametrize("cutoffs", [(), (2, 4)])
def test_a_softmax_can_start_from_the_words_frequencies(cutoffs):
    softmax = Softmax(torch.nn.Embedding(6, 3), tied=True, cutoffs=cutoffs)
    softmax.start_from_frequencies(torch.tensor([[3, 3, 4, 1], [3, 1, 0, 0]]))
    counts_plus_one = torch.tensor([1, 3, 1, 4, 2, 1])
    torch.testing.assert_close(softmax.log_prob(torch.zeros(3)).exp(), counts_plus_one / 12)


def test_the_rows_that_bf16_adds_change_neither_values_nor_gradients():
    softmax = Softmax(torch.nn.Embedding(20, 5), tied=False, cutoffs=(6, 12))
    features, targets = torch.randn(21, 5, requires_grad=True), torch.arange(21) % 12
    results = []
    for bf16 in (True, False):
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            values = softmax(features, targets)
        results.append(
            [values, *torch.autograd.grad(values.sum(), [features, *softmax.parameters()])]
        )
    torch.testing.assert_close(*results, atol=0.06, rtol=0.02)
