"""Finds the mistakes in a user's own loop that make its gap meaningless."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from dualsl.duality import check_shapes
from dualsl.errors import UserError

Terms = Callable[[Tensor, Tensor], Sequence[Tensor]]

NAMES = ("log P(x)", "log P(y|x)", "log P(y)", "log P(x|y)")
FEWEST_PAIRS, MOST_PAIRS, BATCH = 32, 256, 16
ROUNDING = 0.02  # by how much padding can move a value, most of all in bf16
UNMOVED = 1e-4
LARGEST_MEAN = 20  # nats a token, far above a uniform guess among a million words


@torch.no_grad()
def check_duality(
    terms: Terms,
    pairs: int,
    x_lengths: Sequence[int] | Tensor | None = None,
    y_lengths: Sequence[int] | Tensor | None = None,
) -> None:
    """Raises `UserError` with each mistake that it finds.

    `terms(x_rows, y_rows)` gives the four arguments of `duality_loss`, as your loop computes them,
    for the x and the y of those rows among your `pairs`. Put the models in evaluation mode. For a
    side of text, give every row's length in tokens: without it, sums cannot be told from means.
    """
    if pairs < FEWEST_PAIRS:
        raise UserError(f"check_duality needs at least {FEWEST_PAIRS} pairs, not {pairs}.")
    given = {"x": x_lengths, "y": y_lengths}
    lengths = {
        side: torch.as_tensor(values).cpu().numpy()
        for side, values in given.items()
        if values is not None
    }
    for side, values in lengths.items():
        if values.shape != (pairs,) or values.min() < 1:
            raise UserError(f"{side}_lengths needs a length of 1 or more for each of the pairs.")

    rows = np.random.default_rng(0).permutation(pairs)[:MOST_PAIRS]
    others = np.roll(rows, 1)
    paired = measure(terms, rows, rows)
    if differ(paired[:, :BATCH], measure(terms, rows[:BATCH], rows[:BATCH])).any():
        raise UserError("the same pairs gave other values. Put the models in evaluation mode.")
    # The later checks would only repeat a fault in the rows.
    if not (faults := list(misordered(terms, rows, paired))):
        other_x, other_y = measure(terms, others, rows), measure(terms, rows, others)
        faults = list(wrong_sides(paired, other_x, other_y))
        # An unrelated text costs something for each token, however well the model fits its pairs.
        unrelated = [paired[0], other_x[1], paired[2], other_y[3]]
        faults = faults or list(
            not_sums(unrelated, {side: lengths[side][rows] for side in lengths})
        )
    if faults:
        raise UserError("\n".join(faults))


def measure(terms: Terms, x_rows: np.ndarray, y_rows: np.ndarray, size: int = BATCH) -> np.ndarray:
    """[4, rows]"""
    parts = []
    for xs, ys in zip(*(torch.tensor(rows).split(size) for rows in (x_rows, y_rows)), strict=True):
        if len(values := terms(xs, ys)) != len(NAMES):
            raise UserError(f"`terms` must give four tensors: {', '.join(NAMES)}.")
        check_shapes(xs, *values)
        parts.append([value.double().cpu().numpy() for value in values])
    return np.concatenate(parts, 1)


def differ(first: np.ndarray, second: np.ndarray, tolerance: float = ROUNDING) -> np.ndarray:
    """For each term."""
    return ~np.isclose(first, second, rtol=tolerance, atol=tolerance).all(1)


def misordered(terms: Terms, rows: np.ndarray, paired: np.ndarray) -> Iterator[str]:
    alone = measure(terms, rows[:BATCH], rows[:BATCH], size=1)
    for name, moved in zip(NAMES, differ(paired[:, :BATCH], alone), strict=True):
        if moved:
            yield f"{name}: its rows do not line up. A pair's value changes with its batch."


def wrong_sides(paired: np.ndarray, other_x: np.ndarray, other_y: np.ndarray) -> Iterator[str]:
    """From the terms of the pairs, and those with another x or another y."""
    px_follows_y, py_follows_x = differ(paired, other_y)[0], differ(paired, other_x)[2]
    if px_follows_y and py_follows_x:
        yield "The marginals are swapped: log P(x) changes with y, and log P(y) with x."
    elif px_follows_y or py_follows_x:
        yield f"{NAMES[0 if px_follows_y else 2]} changes with the other side, so is no marginal."
    for term, side, other in ((1, "y", other_y), (3, "x", other_x)):
        if not differ(paired, other, UNMOVED)[term]:
            yield f"{NAMES[term]} is the same for any {side}. It must not score a prediction."


def not_sums(values: list[np.ndarray], lengths: dict[str, np.ndarray]) -> Iterator[str]:
    """A sum over tokens grows in proportion to the length of its text."""
    if len(lengths) == 2:  # stored scores can be swapped, and still be looked up by the right rows
        fit = np.corrcoef([-values[0], -values[2], lengths["x"], lengths["y"]])
        if fit[0, 3] > max(fit[0, 2], 0.5) and fit[1, 2] > max(fit[1, 3], 0.5):
            yield "The marginals are swapped: each follows the length of the other side."
            return
    for name, side, log_probs in zip(NAMES, "xyyx", values, strict=True):
        if side in lengths and not grows(-log_probs, lengths[side]):
            means = np.median(-log_probs) < LARGEST_MEAN
            cause = "a mean over tokens, not their sum" if means else "of other rows"
            yield f"{name} does not grow with the length of {side}. It seems to be {cause}."


def grows(nats: np.ndarray, lengths: np.ndarray) -> bool:
    """Unless its exponent, 1 for a sum and 0 for a mean, is clearly under a half."""
    from scipy.stats import linregress

    if len(set(lengths)) == 1:
        return True
    line = linregress(np.log(lengths), np.log(np.abs(nats) + 1e-6))
    return bool(line.slope + 2 * line.stderr > 0.5)
