from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from stable_baselines3 import PPO, SAC, TD3
from torch import nn

import hil
import sim
from hil.policy import frame_stack
from tests.hil.policy.modules import ACTIVATIONS, FORWARDS, Written, lively, mlp, outputs_of
from tests.hil.policy.policies import episode, observations

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning", "ignore::UserWarning"
)

SEEN = observations()
WEIGHTS = np.array([[1.0], [2.0], [30.0], [4.0]], np.float32)
FREE_BATCH = {"input_names": ["input"], "dynamic_axes": {"input": {0: "batch"}}}
OPSETS = {9: {}, 17: FREE_BATCH, 20: {"do_constant_folding": False}}


def exported(module, shape=(1, 4), opset=20):
    example = (torch.zeros(shape),)
    torch.onnx.export(module.eval(), example, "net.onnx", dynamo=False, opset_version=opset, **OPSETS[opset])
    return "net.onnx"


def written(*nodes, path="net.onnx", opsets=(("", 17),), **constants):
    graph = helper.make_graph(
        nodes,
        "net",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 4])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.asarray(values), name) for name, values in ({"w": WEIGHTS} | constants).items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid(*one) for one in opsets], ir_version=8), path)
    return path


def node(operator, inputs, output="y", **attributes):
    return helper.make_node(operator, inputs.split(), [output], **attributes)


@pytest.mark.parametrize("opset", OPSETS)
@pytest.mark.parametrize("name", [*map(str, ACTIVATIONS), *FORWARDS])
def test_what_torch_exports_acts_as_the_module(name, opset):
    module = Written(FORWARDS[name]) if name in FORWARDS else mlp(next(a for a in ACTIVATIONS if str(a) == name))
    policy = hil.Policy.from_onnx(exported(module, opset=opset), "reference")
    assert policy(SEEN) == pytest.approx(outputs_of(module, SEEN).clip(-10, 10), abs=0.001)


@pytest.mark.parametrize("name", ["smooth", "piecewise", "ppo", "sac"])
def test_what_torchs_newer_exporter_wrote_acts_as_in_onnxruntime(name):
    """These are from torch 2.13 with dynamo=True, which needs onnxscript. Their metadata was removed."""
    path = Path(__file__).parent / "dynamo" / f"{name}.onnx"
    session, policy = (
        onnxruntime.InferenceSession(path),
        hil.Policy.from_onnx(path, "reference", output_range=(-10, 10)),
    )
    expected = np.vstack([session.run(None, {session.get_inputs()[0].name: row})[0] for row in SEEN[:, None]])
    assert expected.std() > 0.005
    assert policy(SEEN) == pytest.approx(expected.clip(-10, 10), abs=1e-4)


class AsSb3DocsSay(nn.Module):
    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, observation):
        return self.policy(observation, deterministic=True)


@pytest.mark.parametrize("opset", [17, 20])
@pytest.mark.parametrize(("learner", "task"), [(PPO, "balance"), (SAC, "balance"), (TD3, "drive")])
def test_an_actor_that_is_exported_as_sb3s_docs_say_acts_as_its_model(learner, task, opset):
    settings = {} if learner is PPO else {"buffer_size": 10}
    model = learner("MlpPolicy", sim.BalanceEnv(task=task), policy_kwargs={"net_arch": [8, 8]}, **settings)
    lively(model.policy)
    seen, actor = observations(task), AsSb3DocsSay(model.actor if learner is SAC else model.policy)
    path = exported(actor, seen[:1].shape, opset=opset)
    policy = hil.Policy.from_onnx(path, "reference", task, output_range=None if learner is PPO else (-1, 1))
    assert policy(seen) == pytest.approx(model.predict(seen, deterministic=True)[0], abs=0.001)


@pytest.mark.parametrize("shape", [(4,), (32, 4), (1, 1, 4)])
def test_any_example_input_will_do(shape):
    module = mlp(nn.Tanh())
    assert hil.Policy.from_onnx(exported(module, shape), "reference")(SEEN) == pytest.approx(
        outputs_of(module, SEEN), abs=0.001
    )


def test_a_stack_of_frames_keeps_its_shape():
    module = nn.Sequential(nn.Flatten(), mlp(nn.Tanh(), 8))
    memory, stacks = frame_stack(sim.load_task("balance").observe, 2), np.stack([[SEEN[0], *SEEN[:-1]], SEEN], 1)
    policy = hil.Policy.from_onnx(exported(module, (1, 2, 4)), "reference", memory=memory, oldest_first=True)
    assert episode(policy, SEEN) == pytest.approx(outputs_of(module, stacks), abs=0.001)
    with pytest.raises(hil.InputError, match=r"takes 8 values.*memory="):
        hil.Policy.from_onnx("net.onnx", "reference")


def test_weights_are_read_from_the_models_own_folder_only():
    Path("models").mkdir()
    model = onnx.load(written(node("MatMul", "x w")))
    onnx.save(model, "models/net.onnx", save_as_external_data=True, location="net.data", size_threshold=0)
    assert hil.Policy.from_onnx("models/net.onnx", "reference")(SEEN) == pytest.approx(
        (SEEN @ WEIGHTS).clip(-10, 10), abs=1e-4
    )
    outside = Path("models/net.data").rename("outside.data").resolve()
    Path("models/link.data").symlink_to(outside)
    for location, words in (("../outside.data", "outside"), (str(outside), "outside"), ("link.data", "outside"),
                            ("net.data", "no such file")):  # fmt: skip
        model.graph.initializer[0].external_data[0].value = location
        Path("models/net.onnx").write_bytes(model.SerializeToString())
        with pytest.raises(hil.InputError, match=words):
            hil.Policy.from_onnx("models/net.onnx", "reference")


CHAIN = [node("Identity", f"v{k}", f"v{k + 1}") for k in range(6000)]
WIDE = np.ones((4, 1024), np.float32)
HUGE = np.array([100_000, 100_000])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: exported(mlp(nn.Softmax(-1))), r"'Softmax' \(the node '/1"),
        (lambda: exported(Written(lambda m, x: m.gains(x * x))), "'Mul'"),
        (lambda: exported(Written(lambda m, x: m.gains(x.exp()))), "'Exp'"),
        (lambda: exported(Written(lambda m, x: m.gains(x.int().float()))), "off"),
        (lambda: exported(nn.GRU(4, 1), (1, 1, 4)), "recurrent"),
        (lambda: written(node("MatMul", "x w", domain="mine"), opsets=[("", 17), ("mine", 1)]), "'mine.MatMul'"),
        (lambda: written(node("Loop", "x")), "'Loop'"),
        (lambda: written(node("Identity", "w")), "0 inputs"),
        (lambda: written(node("MatMul", "x missing")), "damaged"),
        (lambda: written(node("MatMul", "x w"), w=WEIGHTS[:3]), "damaged"),
        (lambda: written(node("MatMul", "x w"), w=WEIGHTS * np.nan), "not finite"),
        (lambda: written(node("ConstantOfShape", "huge", "c"), node("Add", "x c"), huge=HUGE), "too many"),
        (
            lambda: written(node("Add", "a b", "c"), node("Add", "x c"), a=np.ones((99999, 1)), b=np.ones(99999)),
            "too many",
        ),
        (lambda: written(*CHAIN), "6,000 nodes"),
        (lambda: written(node("Identity", "x", "v0"), *CHAIN[:300], node("MatMul", "v300 w")), "302 nodes"),
        (
            lambda: written(
                node("MatMul", "x w", "v"), node("Relu", "v", "v0"), *CHAIN[:100], node("Neg", "v100"), w=WIDE
            ),
            "too large",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_policy_cannot_hold_is_refused_in_one_line(make, words):
    with pytest.raises(hil.InputError, match=rf"^net\.onnx[^\n]*{words}[^\n]*$"):
        hil.Policy.from_onnx(make(), "reference")


def test_a_damaged_file_is_refused_or_still_converts():
    good, rng = Path(exported(mlp(nn.SiLU()))).read_bytes(), np.random.default_rng(0)
    for data in (b"", b"text", good[:200], bytes(40_000_001)):
        Path("bad.onnx").write_bytes(data)
        with pytest.raises(hil.InputError, match=r"^bad\.onnx (is damaged|has 40,000,001)"):
            hil.Policy.from_onnx("bad.onnx", "reference")
    refused = 0
    for place in rng.integers(len(good), size=60):
        Path("bad.onnx").write_bytes(good[:place] + rng.bytes(1) + good[place + 1 :])
        try:
            assert np.isfinite(hil.Policy.from_onnx("bad.onnx", "reference")(SEEN)).all()
        except hil.InputError:
            refused += 1
    assert refused > 10


def test_a_file_from_elsewhere_needs_its_robot_and_is_not_a_policy_file():
    with pytest.raises(hil.InputError, match="which robot"):
        hil.Policy.from_onnx(written(node("MatMul", "x w")))
    with pytest.raises(hil.InputError, match="from_onnx"):
        hil.Policy.load("net.onnx")
