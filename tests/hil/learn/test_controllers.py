"""`evaluate` and `run` take any controller."""

from pathlib import Path

import numpy as np
import pytest
from gymnasium.wrappers import RescaleAction
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

import hil
import sim
from hil.cli import main
from hil.learn import evaluate, run
from tests.helpers import connect, quiet

LQR = sim.lqr("reference")


class Counting:
    """It takes one observation only, and remembers each episode's length."""

    def __init__(self):
        self.lengths = []

    def reset(self):
        self.lengths.append(0)

    def __call__(self, observation):
        x, speed, tilt, tilt_rate = observation
        self.lengths[-1] += 1
        return [LQR.gains[0] @ [x, speed, tilt, tilt_rate] if len(self.lengths) % 2 else 10]


def test_a_plain_function_meets_the_same_robots_as_a_batch():
    plain, batched = (evaluate(one, "reference", 6, seed=3) for one in (lambda seen: LQR(seen).tolist(), LQR))
    assert plain.returns == pytest.approx(batched.returns, abs=0.5)
    assert (np.ptp(batched.returns) > 5, plain.jitter.mean()) == (True, pytest.approx(batched.jitter.mean(), rel=0.05))


def test_a_controller_with_memory_is_reset_for_each_episode():
    simulated, real = Counting(), Counting()
    score = evaluate(simulated, "reference", 4)
    assert (simulated.lengths[:4], score.survived.tolist()) == (score.steps.tolist(), [True, False] * 2)
    episodes = run(connect(hil.Mock(), max_episode_steps=50), real, quiet, episodes=3)
    assert real.lengths == [episode.steps for episode in episodes]


def test_a_recurrent_model_keeps_its_state_through_an_episode():
    model = RecurrentPPO("MlpLstmPolicy", sim.BalanceEnv(), policy_kwargs={"lstm_hidden_size": 8}, seed=0)
    model.policy.action_net.weight.data *= 3000

    class ByHand:
        def reset(self):
            self.state = None

        def __call__(self, observation):
            action, self.state = model.predict(observation, self.state, deterministic=True)
            return action

    ours, by_hand = (evaluate(one, "reference", 5).returns for one in (model, ByHand()))
    forgetful = evaluate(lambda seen: model.predict(seen, deterministic=True)[0], "reference", 5).returns
    assert ours == pytest.approx(by_hand, abs=0.02)
    assert np.abs(ours - forgetful).max() > 0.2
    totals = [run(connect(hil.Mock()), one, quiet, episodes=2)[1].total for one in (model, ByHand())]
    assert totals[0] == pytest.approx(totals[1])


def test_a_model_that_acted_in_shares_is_scaled_and_another_tasks_is_refused():
    model = PPO("MlpPolicy", RescaleAction(sim.BalanceEnv(), np.float32(-1), np.float32(1)), seed=0)
    model.policy.action_net.weight.data *= 300
    by_hand = evaluate(lambda seen: 10 * model.predict(seen, deterministic=True)[0], "reference", 3)
    assert evaluate(model, "reference", 3).returns == pytest.approx(by_hand.returns, abs=0.02)
    for controller in (model, LQR):
        with pytest.raises(hil.InputError, match="'drive'"):
            evaluate(controller, "reference", task="drive")


def test_the_commands_take_a_controller_in_a_file(capsys):
    Path("good.py").write_text("def controller(seen):\n    return [seen @ [12, 14, 54, 4.4]]\n")
    Path("bad.py").write_text("def controller(seen):\n    return seen[9]\n")
    assert main(["eval", "good.py", "--episodes=3"]) == main(["run", "good.py", "--port=mock://", "--seconds=2"]) == 0
    assert capsys.readouterr().out.count("survival 100") == 2
    assert main(["run", "bad.py", "--port=mock://"]) == 2
    assert "bad.py, line 2: IndexError" in capsys.readouterr().err
