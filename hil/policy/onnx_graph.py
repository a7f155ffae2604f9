"""Reading and running an ONNX file, which is data from anywhere. Only known operators run, on small tensors."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import external_data_helper, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from hil.policy.file import LIMIT_BYTES
from hil.policy.network import WIDTH_MAX
from sim.errors import InputError
from sim.files import StrPath, check_readable

NODES_MAX = 5000  # the largest memory needs half as many
_VALUES_MAX = 2 * WIDTH_MAX**2  # in one tensor
_ALL_VALUES_MAX = LIMIT_BYTES
_STANDARD = ("", "ai.onnx")
_BATCH_NORM_OPSET = 15  # before it, onnx's evaluator would update the statistics as in training
_FATAL_ONLY = 4  # onnxruntime's log level; its errors are raised as well


@contextmanager
def blaming(path: StrPath) -> Iterator[None]:
    """onnx, onnxruntime and protobuf raise errors of many kinds that have no root in common."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:
        detail = " ".join(str(error).split())
        raise InputError(f"{path} is damaged, or is not an ONNX model ({detail:.160}). Export it again.") from None


def load(path: StrPath) -> onnx.ModelProto:
    file = check_readable(path, "network in ONNX", LIMIT_BYTES)
    with blaming(path):
        model = onnx.load_model_from_string(file.read_bytes())
        graph = model.graph
        if not (graph.input and graph.output and model.opset_import):
            raise ValueError("it has no graph")
        if len(graph.node) > NODES_MAX:
            raise InputError(f"It has {len(graph.node):,} nodes, and at most {NODES_MAX:,} are read.")
        if model.functions or graph.sparse_initializer:
            raise InputError("It has functions of its own or sparse weights. Export it with standard operators only.")
        room = LIMIT_BYTES
        for tensor in [*graph.initializer, *(part.t for node in graph.node for part in node.attribute)]:
            if external_data_helper.uses_external_data(tensor):
                room -= _read_external(tensor, file.resolve().parent, room)
        return model


def _read_external(tensor: onnx.TensorProto, folder: Path, room: int) -> int:
    """torch keeps the weights in a file beside the model."""
    where = {entry.key: entry.value for entry in tensor.external_data}
    file = Path(os.path.realpath(folder / where["location"]))
    if not file.is_relative_to(folder):
        raise InputError("Its weights are in a file outside its own folder, which is not read. Export it as one file.")
    with check_readable(file, "file of weights", LIMIT_BYTES).open("rb") as opened:
        opened.seek(int(where.get("offset", 0)))
        tensor.raw_data = opened.read(min(int(where.get("length", -1)), LIMIT_BYTES))
    if len(tensor.raw_data) > room:
        raise InputError(f"Its weights have more than {LIMIT_BYTES:,} bytes. Use a smaller network.")
    tensor.ClearField("external_data")
    tensor.ClearField("data_location")
    return len(tensor.raw_data)


def operator_of(node: onnx.NodeProto) -> str:
    """A custom operator has its domain in its name, so that it is never taken for a standard one."""
    return str(node.op_type if node.domain in _STANDARD else f"{node.domain}.{node.op_type}")


def constants_of(model: onnx.ModelProto) -> dict[str, np.ndarray]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


class DryRun:
    """The graph run once in numpy, node by node, so that a huge tensor is refused before anything makes it.

    It works in float64, so that small weights survive beside large biases.
    """

    def __init__(self, model: onnx.ModelProto, inputs: dict[str, np.ndarray]) -> None:
        self.values = {name: _double(values) for name, values in (constants_of(model) | inputs).items()}
        self._opset = next(one.version for one in model.opset_import if one.domain in _STANDARD)
        self._room = _ALL_VALUES_MAX
        for node in model.graph.node:
            self._check_size(node)
            self.values.update(zip(filter(None, node.output), map(_double, self.function(node)({})), strict=True))

    def function(self, node: onnx.NodeProto) -> Callable[[dict[str, np.ndarray]], list[np.ndarray]]:
        """From other values for some of the node's inputs, to its outputs."""
        inputs, outputs = self._inputs(node), filter(None, node.output)
        given, made = (list(map(helper.make_empty_tensor_value_info, names)) for names in (inputs, outputs))
        graph = helper.make_graph([node], "one", given, made)
        opset = max(self._opset, _BATCH_NORM_OPSET) if node.op_type == "BatchNormalization" else self._opset
        evaluator = ReferenceEvaluator(graph, opsets=dict.fromkeys(_STANDARD, opset))

        def run(changed: dict[str, np.ndarray]) -> list[np.ndarray]:
            with np.errstate(all="ignore"):  # the network refuses what is not finite
                return list(map(np.asarray, evaluator.run(None, inputs | changed)))

        return run

    def _inputs(self, node: onnx.NodeProto) -> dict[str, np.ndarray]:
        return {name: self.values[name] for name in node.input if name}

    def _check_size(self, node: onnx.NodeProto) -> None:
        inputs = self._inputs(node)
        types = {
            name: helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(_single(values).dtype), values.shape)
            for name, values in inputs.items()
        }
        shapes = {name: numpy_helper.from_array(one) for name, one in inputs.items() if one.dtype.kind == "i"}
        schema = onnx.defs.get_schema(node.op_type, self._opset)
        for result in onnx.shape_inference.infer_node_outputs(schema, node, types, shapes).values():
            size = abs(math.prod(axis.dim_value for axis in result.tensor_type.shape.dim))
            self._room -= size
            if size > _VALUES_MAX or self._room < 0:
                raise InputError(f"Its {node.op_type} makes {size:,} values, which is too many. Use a smaller network.")


def _single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32) if values.dtype.kind == "f" else values


def _double(values: np.ndarray) -> np.ndarray:
    return values.astype(float) if values.dtype.kind == "f" else values


def session_of(model: onnx.ModelProto) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _FATAL_ONLY
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
