import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dualsl.training.batching import BatchOrder
from dualsl.training.settings import Training


@given(
    st.lists(st.integers(1, 300), min_size=1, max_size=80), st.integers(1, 9), st.integers(1, 600)
)
def test_each_epoch_has_every_example_once_within_both_caps(lengths, size, tokens):
    lengths = np.array(lengths)[:, None]
    order = BatchOrder(lengths, Training(epochs=2, batch_size=size, batch_tokens=tokens), seed=0)
    batches = [order.rows(step) for step in range(order.steps)]
    for epoch in (batches[: order.steps // 2], batches[order.steps // 2 :]):
        assert sorted(np.concatenate(epoch)) == list(range(len(lengths)))
    for rows in batches:
        assert len(rows) <= size
        assert len(rows) == 1 or len(rows) * lengths[rows].max() <= tokens


def test_batches_have_little_padding_and_change_with_epoch_and_seed():
    lengths = np.random.default_rng(0).integers(5, 30, (2000, 1))
    first, other = (BatchOrder(lengths, Training(epochs=2, batch_size=20), seed) for seed in (1, 2))
    assert sum(20 * lengths[first.rows(step)].max() for step in range(100)) < 1.02 * lengths.sum()
    assert len({frozenset(rows) for rows in (first.rows(0), first.rows(100), other.rows(0))}) == 3


def test_the_shorter_side_has_little_padding_too():
    lengths = np.random.default_rng(0).integers(5, 15, (20_000, 2))
    order = BatchOrder(lengths, Training(epochs=1, batch_size=20), seed=0)
    padded = sum(20 * lengths[order.rows(step)].max(0) for step in range(order.steps))
    assert (padded < 1.02 * lengths.sum(0)).all()
