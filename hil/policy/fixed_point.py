"""A policy and its profile as the one checksummed block that firmware/core/policy.c runs."""

import zlib

import numpy as np

from hil.link import messages
from hil.link.config import config_of, pin_hash
from hil.link.messages import POLICY_ONE, POLICY_WIDTH, STORE_BYTES, TANH_STEPS, Activation, Stored, fields
from hil.policy.network import Layer
from hil.policy.policy import Policy
from sim.errors import InputError
from sim.model.check import require_fit
from sim.model.limits import force_bound, force_step
from sim.model.profile import RobotProfile
from sim.model.profile_file import load_robot

INPUT_SCALES = np.array([5000, 5000, 10_000, 1500])
REACH = np.array([1.5, 1.0, 0.4, 5.0])  # beyond any observation on which a policy is in control
EMPTY = bytes(messages.layout(Stored).size)
INFERENCE_MAX_MS = 3.0
_MS_PER_WEIGHT, _MS_PER_NEURON = 0.0042, 0.037  # measured on the emulated chip, interrupts included
_INT16, _INT32 = 2**15 - 1, 2**31 - 1


def block_of(policy: Policy, current: RobotProfile) -> bytes:
    robot = load_robot(policy.profile_for(current))
    require_fit(robot)
    table = np.tanh(np.arange(TANH_STEPS + 1) * 2**15 / TANH_STEPS / POLICY_ONE) * POLICY_ONE
    body = fields(config_of(robot)) + table.round().astype("<u2").tobytes()
    _check_size(policy.layers, len(EMPTY) + len(body))
    body += _fixed_point(policy.layers)
    head = Stored(
        0, len(EMPTY) + len(body), messages.PROTOCOL_VERSION, pin_hash(robot), force_bound(robot), force_step(robot)
    )
    return fields(head._replace(crc=zlib.crc32(fields(head)[4:] + body))) + body


def crc_of(block: bytes) -> int:
    return int.from_bytes(block[:4], "little")


def inference_ms(layers: list[Layer]) -> float:
    return sum(layer.weights.size * _MS_PER_WEIGHT + layer.biases.size * _MS_PER_NEURON for layer in layers)


def _check_size(layers: list[Layer], other_bytes: int) -> None:
    widths = [len(layer.biases) for layer in layers]
    size = other_bytes + sum(4 + 2 * layer.weights.size + 4 * layer.biases.size for layer in layers)
    if max(widths) > POLICY_WIDTH or size > STORE_BYTES or inference_ms(layers) > INFERENCE_MAX_MS:
        raise InputError(
            f"The network does not fit the chip. Its layers are {', '.join(map(str, widths))} wide (at most "
            f"{POLICY_WIDTH}), it needs {size:,} bytes (at most {STORE_BYTES:,}) and about "
            f"{inference_ms(layers):.1f} ms (at most {INFERENCE_MAX_MS:g}). Use two layers of 16, as `hil train` does."
        )


def _fixed_point(layers: list[Layer]) -> bytes:
    """Weights are 16 bits and sums 32. Each layer gets the largest shift with which no sum can overflow."""
    values = np.random.default_rng(0).uniform(-1, 1, (4096, 4)) * REACH
    scale, largest, packed = INPUT_SCALES.astype(float), _INT16, b""
    for layer in layers:
        values = values @ layer.weights.T + layer.biases
        bounded = layer.activation == Activation.TANH
        values = np.tanh(values) if bounded else np.maximum(values, 0) if layer.activation else values
        out_scale = POLICY_ONE if bounded or layer is layers[-1] else _INT16 / (np.abs(values).max() + 1e-9)
        weights, biases = (
            layer.weights.astype(float) * out_scale / scale,
            layer.biases.astype(float) * out_scale,
        )
        worst_sum = (np.abs(weights).sum(1) * largest + np.abs(biases)).max() + 1
        room = min(_INT16 / (np.abs(weights).max() + 1e-12), 0.99 * _INT32 / worst_sum)
        if room < 1:
            raise InputError("The network's weights are too large for fixed point. Train it again.")
        shift = min(int(np.log2(room)), 30)
        packed += fields(messages.StoredLayer(weights.shape[1], weights.shape[0], shift, layer.activation))
        for row, bias in zip(weights * 2**shift, (biases + 0.5) * 2**shift, strict=True):
            packed += int(bias).to_bytes(4, "little", signed=True) + row.round().astype("<i2").tobytes()
        scale, largest = np.asarray(out_scale, float), POLICY_ONE if bounded else _INT16
    return packed
