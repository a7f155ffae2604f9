"""A small dense network from features to actions, with no torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from sim.errors import InputError
from sim.jit import kernel
from sim.model.dynamics import clip
from sim.tasks.task import Array

WIDTH_MAX = 1024
LAYERS_MAX = 8
_BLOCK = 128  # rows at a time, which stay in the cache


class Activation(IntEnum):
    LINEAR = 0
    RELU = 1
    TANH = 2
    SOFTSIGN = 3
    HARDTANH = 4  # clipped to +-1
    SIGMOID = 5
    LEAKY_RELU = 6
    ELU = 7
    SILU = 8
    GELU = 9
    SOFTPLUS = 10


@dataclass(frozen=True)
class Layer:
    """`activation((weights @ inputs + biases) * (1 + gate @ inputs))`. Most layers have no gate."""

    weights: np.ndarray  # outputs by inputs
    biases: np.ndarray
    activation: Activation
    alpha: float = 0.0  # the slope of a leaky ReLU below zero, or the depth of an ELU
    gate: np.ndarray | None = None

    def __post_init__(self) -> None:
        for name in ("weights", "biases", "gate"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, np.asarray(getattr(self, name), np.float32))

    def after_scaling(self, factors: Any, shifts: Any = 0.0) -> Self:
        """The layer that first turns its inputs into `(inputs - shifts) * factors`."""
        weights, gate = self.weights * factors, self.gate
        biases = self.biases - (weights * shifts).sum(1)
        if gate is not None:
            at_zero = 1 - (gate * factors * shifts).sum(1, keepdims=True)
            weights, biases, gate = weights * at_zero, biases * at_zero[:, 0], gate * factors / at_zero
        return replace(self, weights=weights, biases=biases, gate=gate)


class Network:
    """Each output is the last layer's plus `linear @ inputs`, clipped to +-1: a share of the largest action."""

    def __init__(self, layers: Sequence[Layer], linear: Any = None) -> None:
        self.layers, self.linear = list(layers), None if linear is None else np.asarray(linear, np.float32)
        shapes = [layer.weights.shape for layer in layers]
        widths = [shapes[0][-1] if shapes and shapes[0] else 0, *(layer.biases.size for layer in layers)]
        self.inputs, self.outputs = widths[0], widths[-1]
        extras = [(layer.gate, layer.weights.shape) for layer in layers] + [(self.linear, (self.outputs, self.inputs))]
        extras += [(layer.biases, layer.weights.shape[:1]) for layer in layers]
        if (
            not min(widths)
            or shapes != list(zip(widths[1:], widths, strict=False))
            or any(part is not None and part.shape != shape for part, shape in extras)
        ):
            raise InputError(f"Layers of shapes {shapes} do not fit together.")
        if len(layers) > LAYERS_MAX or max(widths) > WIDTH_MAX:
            raise InputError(f"The network is too large: at most {LAYERS_MAX} layers of {WIDTH_MAX} are supported.")
        self._plan = np.array([(*one.weights.shape, one.activation, one.gate is not None) for one in layers], np.int64)
        parts: list[Any] = []
        for layer in layers:
            parts += [[layer.alpha], layer.biases, layer.weights.T]
            parts += [] if layer.gate is None else [np.ones(len(layer.biases)), layer.gate.T]
        parts += [] if self.linear is None else [self.linear.T]
        self._parameters = np.concatenate([np.ravel(part) for part in parts]).astype(np.float32)
        if not np.abs(self._parameters).max() < 1e6:
            raise InputError("The network has weights that are not finite, or absurdly large. Train it again.")

    def __call__(self, features: Any, scale: float = 1.0) -> Array:
        """The outputs times `scale`, for one row of features or a batch of them."""
        inputs = np.ascontiguousarray(features, np.float32)
        if inputs.shape[-1] != self.inputs:
            raise InputError(f"The network takes {self.inputs} values, and this has shape {inputs.shape}.")
        outputs = np.empty((*inputs.shape[:-1], self.outputs), np.float32)
        _forward(self._plan, self._parameters, scale, inputs.ravel(), outputs.ravel())
        return outputs

    def after_scaling(self, factors: Any) -> "Network":
        """The network that first multiplies its inputs by `factors`."""
        first, *rest = self.layers
        return Network([first.after_scaling(factors), *rest], None if self.linear is None else self.linear * factors)


@kernel
def _tanh(value: float) -> float:
    """Lambert's continued fraction, good to 1e-5. Unlike libm's, it vectorises."""
    x = clip(value, 6.1)
    q = x * x
    above = 34459425 + q * (4729725 + q * (135135 + q * (990 + q)))
    below = 34459425 + q * (16216200 + q * (945945 + q * (13860 + q * 45)))
    return x * above / below


@kernel
def activate(values: Any, activation: int, alpha: float) -> None:
    """In place. The usual ones have loops of their own, which vectorise."""
    if activation == Activation.TANH.value:
        for i in range(len(values)):
            values[i] = _tanh(values[i])
    elif activation == Activation.SOFTSIGN.value:
        for i in range(len(values)):
            values[i] /= np.float32(1) + abs(values[i])
    elif activation in (Activation.RELU.value, Activation.LEAKY_RELU.value):
        for i in range(len(values)):
            values[i] = max(values[i], 0) + alpha * min(values[i], 0)
    elif activation != Activation.LINEAR.value:
        for i in range(len(values)):
            values[i] = _rarer(values[i], activation, alpha)


@kernel
def _rarer(x: float, activation: int, alpha: float) -> float:
    if activation == Activation.HARDTANH.value:
        return clip(x, 1.0)
    if activation == Activation.ELU.value:
        return x if x > 0 else alpha * math.expm1(x)
    if activation == Activation.GELU.value:
        return x * (1 + math.erf(x * 0.5**0.5)) / 2
    if activation == Activation.SOFTPLUS.value:
        return max(x, 0.0) + math.log1p(math.exp(-abs(x)))
    return (x if activation == Activation.SILU.value else 1.0) / (1 + math.exp(-x))


@kernel
def _add_multiple(sums: Any, factor: float, values: Any) -> None:
    for i in range(len(sums)):
        sums[i] += factor * values[i]


@kernel
def _add_products(sums: Any, weights: Any, inputs: Any, width: int, fan_in: int, count: int) -> None:
    """The weights lie input by input, and the values unit by unit."""
    for k in range(fan_in):
        column = weights[k * width :]
        if count == 1:  # the loop that vectorises runs over the units, and otherwise over the batch
            _add_multiple(sums[:width], inputs[k], column)
        else:
            for i in range(width):
                _add_multiple(sums[i * count : (i + 1) * count], column[i], inputs[k * count :])


@kernel
def _dense(sums: Any, parameters: Any, inputs: Any, width: int, fan_in: int, count: int) -> None:
    for i in range(width):
        sums[i * count : (i + 1) * count] = parameters[i]
    _add_products(sums, parameters[width:], inputs, width, fan_in, count)


@kernel
def _forward(plan: Any, parameters: Any, scale: float, rows: Any, results: Any) -> None:
    features, actions = plan[0, 1], plan[-1, 0]
    total = len(results) // actions
    given, even, odd, gates = np.empty((4, max(plan[:, 0].max(), features) * min(total, _BLOCK)), np.float32)
    for first in range(0, total, _BLOCK):
        count, at = min(total - first, _BLOCK), 0
        for k in range(features):
            for n in range(count):
                given[k * count + n] = rows[features * (first + n) + k]
        inputs = given
        for number, (width, fan_in, activation, gated) in enumerate(plan):
            outputs, alpha = odd if number % 2 else even, parameters[at]
            at += 1
            for part in range(1 + gated):
                _dense(gates if part else outputs, parameters[at:], inputs, width, fan_in, count)
                at += (fan_in + 1) * width
            for i in range(width * count * gated):
                outputs[i] *= gates[i]
            activate(outputs[: width * count], activation, alpha)
            inputs = outputs
        if at < len(parameters):
            _add_products(inputs, parameters[at:], given, actions, features, count)
        for k in range(actions):
            for n in range(count):
                results[actions * (first + n) + k] = scale * clip(inputs[k * count + n], 1.0)
