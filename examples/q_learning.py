"""New to reinforcement learning? Tabular Q-learning on Gymnasium's CartPole, cut into boxes."""

import gymnasium
import numpy as np

EPISODES, DISCOUNT = 500, 0.99
EDGES = np.linspace(-0.12, 0.12, 5), np.linspace(-0.8, 0.8, 9)  # between the boxes of tilt and of tilt rate


def box(observation):
    return tuple(np.searchsorted(edges, value) for edges, value in zip(EDGES, observation[2:], strict=True))


env, rng = gymnasium.make("CartPole-v1"), np.random.default_rng(0)
q = np.zeros((*(len(edges) + 1 for edges in EDGES), env.action_space.n))  # the return expected of each action
lengths = []
for episode in range(EPISODES):
    early = max(1 - episode / (0.6 * EPISODES), 0)  # explore and learn boldly at first
    here, steps, over = box(env.reset(seed=episode)[0]), 0, False
    while not over:
        action = rng.integers(2) if rng.random() < early else np.argmax(q[here])
        observation, reward, terminated, truncated, _ = env.step(action)
        there = box(observation)
        target = reward + DISCOUNT * q[there].max() * (not terminated)  # a time limit is not the end of the world
        q[here][action] += (0.02 + 0.3 * early) * (target - q[here][action])
        here, steps, over = there, steps + 1, terminated or truncated
    lengths.append(steps)

print(f"Steps survived at first, of 500: {np.mean(lengths[:50]):.0f}")
print(f"Steps survived at last, of 500: {np.mean(lengths[-50:]):.0f}")
