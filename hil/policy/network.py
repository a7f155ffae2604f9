"""A small dense network from observations to force, with no torch."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hil.link.messages import Activation
from sim.errors import InputError
from sim.jit import kernel
from sim.tasks.task import FORCE_MAX, Array, clip

WIDTH_MAX = 1024
LAYERS_MAX = 8
_BLOCK = 128  # observations at a time, which stay in the cache


@dataclass(frozen=True)
class Layer:
    weights: np.ndarray  # outputs by inputs
    biases: np.ndarray
    activation: Activation

    def __post_init__(self) -> None:
        for name in ("weights", "biases"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), np.float32))

    def after_scaling(self, factors: Any, shifts: Any = 0.0) -> Self:
        """The layer that first turns its inputs into `(inputs - shifts) * factors`."""
        weights = self.weights * factors
        return type(self)(weights, self.biases - (weights * shifts).sum(1), self.activation)

    def clipped(self, low: float, high: float) -> list["Layer"]:
        """For a linear layer with one output: two layers that give `low + relu(y - low) - relu(y - high)`."""
        hinges = Layer(np.repeat(self.weights, 2, axis=0), self.biases - np.array([low, high]), Activation.RELU)
        return [hinges, Layer(np.array([[1, -1]]), np.array([low]), Activation.LINEAR)]


class Network:
    """Takes observations in SI units. Its one output, clipped to +-1, is the share of the largest force."""

    def __init__(self, layers: list[Layer]) -> None:
        widths = [4, *(len(layer.biases) for layer in layers)]
        shapes = [layer.weights.shape for layer in layers]
        if shapes != list(zip(widths[1:], widths, strict=False)) or widths[-1] != 1:
            raise InputError(f"Layers of shapes {shapes} do not lead from 4 observations to 1 force.")
        if len(layers) > LAYERS_MAX or max(widths) > WIDTH_MAX:
            raise InputError(f"The network is too large: at most {LAYERS_MAX} layers of {WIDTH_MAX} are supported.")
        self.layers = layers
        self._shapes = np.array([(*layer.weights.shape, layer.activation) for layer in layers], np.int64)
        parts = [np.column_stack([layer.biases, layer.weights]).T.ravel() for layer in layers]
        self._parameters = np.concatenate(parts).astype(np.float32)
        if not np.abs(self._parameters).max() < 1e6:
            raise InputError("The network has weights that are not finite, or absurdly large. Train it again.")
        self(np.zeros(4))  # compile before any motor is live

    def __call__(self, observation: Any) -> Array:
        """A force for an observation, or forces for a batch of them."""
        observations = np.ascontiguousarray(observation, np.float32)
        if observations.shape[-1] != 4:
            raise InputError(f"An observation has 4 values, and this has shape {observations.shape}.")
        forces = np.empty((*observations.shape[:-1], 1), np.float32)
        _forward(self._shapes, self._parameters, observations.ravel(), forces.ravel())
        return forces


@kernel
def _tanh(value: float) -> float:
    """Lambert's continued fraction, good to 1e-5. Unlike libm's, it vectorises."""
    x = clip(value, 6.1)
    q = x * x
    above = 34459425 + q * (4729725 + q * (135135 + q * (990 + q)))
    below = 34459425 + q * (16216200 + q * (945945 + q * (13860 + q * 45)))
    return x * above / below


@kernel
def _activate(values: Any, activation: int) -> None:
    if activation == Activation.TANH.value:
        for i in range(len(values)):
            values[i] = _tanh(values[i])
    elif activation == Activation.RELU.value:
        for i in range(len(values)):
            values[i] = max(values[i], 0)


@kernel
def _add_multiple(sums: Any, factor: float, values: Any) -> None:
    for i in range(len(sums)):
        sums[i] += factor * values[i]


@kernel
def _forward(shapes: Any, parameters: Any, observations: Any, forces: Any) -> None:
    """Each layer's parameters are its biases, then its weights for each input. A layer's values lie unit by unit."""
    size = max(shapes[:, 0].max(), 4) * min(len(forces), _BLOCK)
    inputs, outputs = np.empty(size, np.float32), np.empty(size, np.float32)
    for first in range(0, len(forces), _BLOCK):
        count, at = min(len(forces) - first, _BLOCK), 0
        for k in range(4):
            for n in range(count):
                inputs[k * count + n] = observations[4 * (first + n) + k]
        for width, fan_in, activation in shapes:
            for i in range(width):
                outputs[i * count : (i + 1) * count] = parameters[at + i]
            for k in range(fan_in):
                weights = parameters[at + (k + 1) * width :]
                if count == 1:  # the loop that vectorises runs over the units, and otherwise over the batch
                    _add_multiple(outputs[:width], inputs[k], weights)
                else:
                    for i in range(width):
                        _add_multiple(outputs[i * count : (i + 1) * count], weights[i], inputs[k * count :])
            _activate(outputs[: width * count], activation)
            inputs, outputs, at = outputs, inputs, at + (fan_in + 1) * width
        for n in range(count):
            forces[first + n] = FORCE_MAX * clip(inputs[n], 1.0)
