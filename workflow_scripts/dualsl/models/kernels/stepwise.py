"""Recurrent layers for training, with each weight's gradient taken once for all steps.

Autograd would make a small product and a weight-sized sum at every step.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from dualsl.models.kernels.precision import autocast


class _Offsets(torch.autograd.Function):
    """Hands each step its bias, and so gets back the gradients of all steps' outputs at once."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, bias: Tensor, inputs: list[Tensor], rows: int) -> Tensor:
        ctx.inputs, ctx.by_rows, ctx.bias_shape = inputs, matrix.is_contiguous(), bias.shape
        return bias.expand(*matrix.shape[:-2], rows, -1)

    @staticmethod
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor, Tensor | None, None, None]:
        of_bias = errors.sum_to_size(ctx.bias_shape) if ctx.needs_input_grad[1] else None
        inputs = torch.cat(ctx.inputs, -2)
        of_matrix = inputs.mT @ errors if ctx.by_rows else (errors.mT @ inputs).mT  # in its layout
        return of_matrix, of_bias, None, None


def repeated(matrix: Tensor, bias: Tensor, steps: int, rows: int) -> Callable[[Tensor], Tensor]:
    """x → x @ matrix + bias, to be called exactly `steps` times, on [..., rows, inputs].

    `matrix` is [..., inputs, outputs], with at most one leading dimension. `bias` is broadcast to
    [..., steps * rows, outputs].
    """
    matrix, bias = autocast(matrix), autocast(bias)
    inputs: list[Tensor] = []
    offsets = iter(_Offsets.apply(matrix, bias, inputs, steps * rows).split(rows, -2))
    frozen, product = matrix.detach(), torch.addmm if matrix.ndim == 2 else torch.baddbmm

    def apply(values: Tensor) -> Tensor:
        offset = next(offsets)
        if offset.requires_grad:
            inputs.append(values.detach())
        return product(offset, values, frozen)

    return apply


class _GRUGates(torch.autograd.Function):
    """`gru_gates` on a CPU, with fewer passes over memory than autograd's."""

    @staticmethod
    def forward(ctx: Any, of_input: Tensor, of_state: Tensor, state: Tensor) -> Tensor:
        size = state.size(-1)
        gates = (of_input[..., : 2 * size] + of_state[..., : 2 * size]).sigmoid_()
        recalled = gates[..., :size] * of_state[..., 2 * size :]
        # tanh(z) = 2σ(2z) − 1, which a CPU computes three times as fast.
        fresh = (of_input[..., 2 * size :] + recalled).mul_(2).sigmoid_().mul_(2).sub_(1)
        kept = (state - fresh).mul_(gates[..., size:])
        ctx.save_for_backward(gates, recalled, fresh, kept)
        return fresh + kept

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        gates, recalled, fresh, kept = ctx.saved_tensors
        reset, keep = gates.chunk(2, -1)
        of_old = upstream * keep
        of_new = upstream - of_old
        of_fresh = torch.ops.aten.tanh_backward(of_new, fresh)
        of_recalled = of_fresh * reset
        of_gates = (of_fresh - of_recalled).mul_(recalled), of_new.mul_(kept)
        return torch.cat([*of_gates, of_fresh], -1), torch.cat([*of_gates, of_recalled], -1), of_old


def gru_gates(of_input: Tensor, of_state: Tensor, state: Tensor) -> Tensor:
    """A GRU's new state, from the projections of its input and of its old state."""
    if state.is_cuda:  # the one kernel that `nn.GRUCell` calls there
        return torch.ops.aten._thnn_fused_gru_cell(of_input, of_state, state)[0]
    return _GRUGates.apply(of_input, of_state, state)


def run_side_by_side(layers: list[nn.GRU], inputs: list[Tensor]) -> tuple[Tensor, ...]:
    """One-layer GRUs of one size, each over its own [batch, length, size], sharing each step."""
    rows, steps, _ = inputs[0].shape
    into, into_bias, weight, bias = (
        torch.stack([layer.get_parameter(f"{name}_l0") for layer in layers])
        for name in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
    )
    by_step = torch.stack([sequence.transpose(0, 1) for sequence in inputs]).flatten(1, 2)
    projected = torch.baddbmm(into_bias[:, None], by_step, into.mT)
    recall = repeated(weight.mT, bias[:, None], steps, rows)
    states = [projected.new_zeros(len(layers), rows, weight.size(-1))]
    for step in projected.split(rows, 1):
        states.append(_GRUGates.apply(step, recall(states[-1]), states[-1]))
    return torch.stack(states[1:], 2).unbind()
