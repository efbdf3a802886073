"""`check_duality` passes a right loop, and names the mistake in each wrong one."""

import numpy as np
import pytest
import torch

import dualsl
from support import build, translation_data, translators


class Loop:
    """A user's: stored marginal scores, and two translators."""

    def __init__(self, folder):
        data = translation_data(folder, train=200)
        self.split, self.models = data.splits["train"], translators(data)
        self.split.y = self.split.y.select(np.arange(200)[::-1])  # or both sides have one length
        self.lengths = [torch.tensor(self.split.side(side).lengths) for side in "xy"]
        marginal = {"architecture": "lstm", "embedding": 8, "hidden": 8}
        self.stored = [build(f"marginal_{side}", marginal, data).score(self.split) for side in "xy"]

    def terms(self, x_rows, y_rows):
        batch = self.split.take(x_rows.numpy())._replace(y=self.split.y.take(y_rows.numpy()))
        there, back = (self.models[role].eval().log_prob(batch) for role in ("primal", "dual"))
        return [self.stored[0][x_rows], there, self.stored[1][y_rows], back]

    def check(self, terms):
        dualsl.check_duality(terms, len(self.split), *self.lengths)


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    return Loop(tmp_path_factory.mktemp("loop"))


def test_a_right_loop_passes(loop):
    assert loop.check(loop.terms) is None


def swapped(loop, xs, ys, px, there, py, back):
    return py, there, px, back


def stored_under_the_other_name(loop, xs, ys, px, there, py, back):
    return loop.stored[1][xs], there, loop.stored[0][ys], back


def sorted_again(loop, xs, ys, px, there, py, back):
    return px, there, py, back[loop.lengths[1][ys].argsort()]


def stored_in_another_order(loop, xs, ys, px, there, py, back):
    return loop.stored[0].flip(0)[xs], there, py, back


def means(loop, xs, ys, px, there, py, back):
    return px, there / loop.lengths[1][ys], py, back


def own_predictions(loop, xs, ys, px, there, py, back):
    return px, loop.terms(xs, xs)[1], py, back


def dropout(loop, xs, ys, px, there, py, back):
    return px, there * (1 + torch.rand(len(xs))), py, back


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (swapped, "^The marginals are swapped"),
        (stored_under_the_other_name, "^The marginals are swapped"),
        (sorted_again, r"^log P\(x\|y\): its rows do not line up"),
        (stored_in_another_order, r"^log P\(x\) does not grow.*of other rows"),
        (means, r"^log P\(y\|x\) does not grow.*a mean over tokens"),
        (own_predictions, r"^log P\(y\|x\) is the same for any y"),
        (dropout, "evaluation mode"),
    ],
)
def test_each_mistake_is_named(loop, mistake, message):
    with pytest.raises(dualsl.UserError, match=message) as error:
        loop.check(lambda xs, ys: mistake(loop, xs, ys, *loop.terms(xs, ys)))
    assert "\n" not in str(error.value)
