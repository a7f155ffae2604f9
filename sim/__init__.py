"""What a robot is and how it moves. Importing this registers the simulations with Gymnasium."""

from typing import TYPE_CHECKING

import gymnasium

from sim.lazy import lazy_names

if TYPE_CHECKING:
    from sim.envs.single import BalanceEnv as BalanceEnv
    from sim.envs.single import TwoWheeledInvertedPendulumEnv as TwoWheeledInvertedPendulumEnv
    from sim.envs.vector import BalanceVectorEnv as BalanceVectorEnv
    from sim.envs.wrappers import CustomReward as CustomReward
    from sim.envs.wrappers import SurvivalBonus as SurvivalBonus
    from sim.model.profile_file import load_profile as load_profile
    from sim.model.randomise import Spread as Spread
    from sim.model.regulator import lqr as lqr
else:
    __getattr__, __all__ = lazy_names(
        BalanceEnv="sim.envs.single",
        TwoWheeledInvertedPendulumEnv="sim.envs.single",
        load_profile="sim.model.profile_file",
        Spread="sim.model.randomise",
        lqr="sim.model.regulator",
        BalanceVectorEnv="sim.envs.vector",
        CustomReward="sim.envs.wrappers",
        SurvivalBonus="sim.envs.wrappers",
    )

gymnasium.register(
    "TwoWheeledInvertedPendulum-v0",
    entry_point="sim.envs.single:TwoWheeledInvertedPendulumEnv",
    vector_entry_point="sim.envs.vector:cart_pole_vector_env",
)
gymnasium.register(
    "BalanceSim-v0", entry_point="sim.envs.single:BalanceEnv", vector_entry_point="sim.envs.vector:BalanceVectorEnv"
)
