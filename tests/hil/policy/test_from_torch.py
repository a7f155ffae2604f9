import numpy as np
import pytest
import torch
from torch import nn

import hil
import sim
from hil.policy import PastAction, frame_stack
from tests.hil.policy.modules import ACTIVATIONS, FORWARDS, Written, lively, mlp, outputs_of
from tests.hil.policy.policies import episode, observations

SEEN = observations()


@pytest.mark.parametrize("activation", [*ACTIVATIONS, nn.GELU("tanh")], ids=str)
def test_each_activation_is_matched(activation):
    module = mlp(activation)
    expected = outputs_of(module, SEEN).clip(-10, 10)
    assert expected.std() > 0.02
    assert hil.Policy.from_torch(module, "reference")(SEEN) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("name", FORWARDS)
def test_a_forward_of_ones_own_is_followed_and_the_module_left_as_it_was(name):
    module = Written(FORWARDS[name])
    policy = hil.Policy.from_torch(module, "reference")
    assert all(part.training for part in module.modules())
    assert policy(SEEN) == pytest.approx(outputs_of(module, SEEN).clip(-10, 10), abs=0.001)


@pytest.mark.parametrize("name", ["normalised", "dropout and batch norm", "tanh times 10", "clamp times 10"])
def test_scaling_costs_the_board_no_layer(name):
    assert len(hil.Policy.from_torch(Written(FORWARDS[name]), "reference").network.layers) == 2


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_scripted_and_double_modules_convert():
    expected = outputs_of(mlp(nn.Tanh()), SEEN)
    for module in (torch.jit.script(mlp(nn.Tanh())), mlp(nn.Tanh()).double()):
        assert hil.Policy.from_torch(module, "reference")(SEEN) == pytest.approx(expected, abs=0.001)


def test_an_output_within_one_must_say_what_it_means():
    squashed, positive = mlp(nn.ReLU(), 4, 1, nn.Tanh()), mlp(nn.ReLU(), 4, 1, nn.Sigmoid())
    with pytest.raises(hil.InputError, match="output_range"):
        hil.Policy.from_torch(squashed, "reference")
    policy = hil.Policy.from_torch(squashed, "reference", output_range=(-1, 1), observation_scale=[1, 2, 3, 4])
    assert policy(SEEN) == pytest.approx(10 * outputs_of(squashed, SEEN / [1, 2, 3, 4]), abs=0.001)
    policy = hil.Policy.from_torch(positive, "reference", output_range=(0, 1))
    assert policy(SEEN) == pytest.approx(20 * outputs_of(positive, SEEN) - 10, abs=0.001)


def test_two_actions_drive():
    module, seen = mlp(nn.ELU(), 6, 2, nn.Tanh()), observations("drive")
    assert hil.Policy.from_torch(module, "reference", "drive")(seen) == pytest.approx(
        outputs_of(module, seen), abs=1e-4
    )


def test_a_frame_stack_may_have_the_oldest_first():
    module = nn.Sequential(nn.Flatten(), mlp(nn.Tanh(), 12))
    padded = np.vstack([np.zeros((2, 4)), SEEN])
    stacks = np.stack([padded[:-2], padded[1:-1], padded[2:]], 1)
    memory = frame_stack(sim.load_task("balance").observe, 3, first=0)
    for oldest_first, inputs in ((True, stacks), (False, stacks[:, ::-1].copy())):
        policy = hil.Policy.from_torch(module, "reference", memory=memory, oldest_first=oldest_first)
        assert episode(policy, SEEN) == pytest.approx(outputs_of(module, inputs), abs=0.001)


def test_a_network_that_feeds_on_its_own_action_is_not_refused_for_its_rounding():
    module = lively(nn.Sequential(nn.Linear(5, 1)))
    module[0].weight.data[0, 4] = 19.9  # each rounding error nearly doubles in every step
    assert hil.Policy.from_torch(module, "reference", memory={"last": PastAction()}).memory.names[-1] == "last"


@pytest.mark.parametrize(
    ("module", "words"),
    [
        (mlp(nn.Mish()), r"`mish` in Mish \(the layer '1'\)"),
        (nn.Sequential(nn.LayerNorm(4), nn.Linear(4, 1)), "LayerNorm"),
        (nn.Sequential(nn.GRU(4, 1)), "recurrent.*`evaluate` and `run`"),
        (Written(lambda m, x: m.head(m.one(x * x))), "`mul` in Written"),
        (Written(lambda m, x: m.head(m.one(x).tanh() * m.one(x))), "`mul` in Written"),
        (Written(lambda m, x: m.head(m.one(2 / x))), "`reciprocal`"),
        (Written(lambda m, x: m.head((h := m.one(x).relu()) + m.two(h).relu())), "skip connection"),
        (Written(lambda m, x: m.head(m.one(x).erf())), "Erf"),
        (Written(lambda m, x: m.gains(x) + torch.randn(1)), "random"),
        (Written(lambda m, x: m.gains(x) * (2 if x[0, 2] > 0.05 else 1)), "off"),
        (Written(lambda m, x: m.gains(torch.tensor(x.tolist()))), "not computed from its input"),
        (Written(lambda m, x: torch.distributions.Normal(m.gains(x), 1)), "returns a Normal"),
        (mlp(nn.Tanh(), 6), "fails on a batch of 4"),
        (mlp(nn.Tanh(), 4, 2), "gives 2 values"),
        (nn.Sequential(nn.Linear(4, 1500), nn.ReLU(), nn.Linear(1500, 1)), "too large"),
        (nn.Sequential(*[nn.Linear(4, 4), nn.ReLU()] * 9, nn.Linear(4, 1)), "too large"),
        (mlp(nn.Tanh()).state_dict(), "state_dict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_policy_cannot_hold_is_refused_by_name(module, words):
    with pytest.raises(hil.InputError, match=words):
        hil.Policy.from_torch(module, "reference")


@pytest.mark.parametrize(
    "settings",
    [{"output_range": 1}, {"output_range": (1, 1)}, {"output_range": "newtons"}, {"observation_scale": [1, 2, 3]},
     {"observation_scale": 0}, {"observation_scale": []}, {"oldest_first": True, "memory": {"last": PastAction()}}],
    ids=str,
)  # fmt: skip
def test_a_bad_argument_is_named(settings):
    with pytest.raises(hil.InputError, match=next(iter(settings))):
        hil.Policy.from_torch(mlp(nn.Tanh()), "reference", **settings)
