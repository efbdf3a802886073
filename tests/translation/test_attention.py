import pytest
import torch

from dualsl.models.text.transformer import Transformer

CAUSAL = torch.ones(5, 5, dtype=torch.bool).tril()
PADDED = (torch.arange(5) < torch.tensor([[5], [2], [1]]))[:, None, None]
# Two hypotheses of each sentence, which share only their first token.
BEAM = torch.tensor([[1, 1, 0, 1, 0], [1, 0, 1, 0, 1]]).bool().expand(3, 1, -1, -1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("length", "visible", "meant"),
    [(5, None, CAUSAL), (2, BEAM, BEAM), (4, PADDED, PADDED)],
    ids=["causal", "a beam", "padding"],
)
def test_attention_is_the_plain_formula(dtype, length, visible, meant):
    network = Transformer(9, 9, embedding=8, hidden=8, layers=1, heads=2)
    parts = [torch.randn(3, size, 8).to(dtype) for size in (length, 5, 5)]
    queries, keys, values = (part.float().view(3, -1, 2, 4) for part in parts)
    energies = torch.einsum("bqhd,bkhd->bhqk", queries, keys).masked_fill(~meant, -torch.inf) / 2
    expected = torch.einsum("bhqk,bkhd->bqhd", energies.softmax(-1), values).flatten(2)
    by_head = (network.parts(part)[:, 0] for part in parts)
    found = network.attend(*by_head, visible=visible).float()
    torch.testing.assert_close(
        found, expected, atol=0.05 if dtype == torch.bfloat16 else 1e-5, rtol=0
    )
