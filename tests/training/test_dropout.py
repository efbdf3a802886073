import pytest
import torch

from dualsl.models.kernels.dropout import Dropout


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.8])
def test_every_position_is_dropped_at_the_rate_and_the_mean_is_kept(rate):
    torch.manual_seed(0)
    values = Dropout(rate)(torch.ones(100_001, 4))  # four values share a random number
    assert (values == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.006)
    assert values.max().item() == pytest.approx(1 / (1 - rate), rel=1e-3)
    assert (values.T.corrcoef() - torch.eye(4)).abs().max() < 0.015
    assert Dropout(rate).eval()(torch.ones(3)).tolist() == [1, 1, 1]
