"""What a robot is and how it moves. Importing this registers the simulations with Gymnasium."""

from typing import TYPE_CHECKING

import gymnasium

from sim.lazy import lazy_names

if TYPE_CHECKING:
    from sim.env import BalanceEnv as BalanceEnv
    from sim.env import TwoWheeledInvertedPendulumEnv as TwoWheeledInvertedPendulumEnv
    from sim.profile_file import load_profile as load_profile
    from sim.randomise import Spread as Spread
    from sim.regulator import lqr as lqr
    from sim.vector_env import BalanceVectorEnv as BalanceVectorEnv
    from sim.wrappers import CustomReward as CustomReward
    from sim.wrappers import SurvivalBonus as SurvivalBonus
else:
    __getattr__, __all__ = lazy_names(
        BalanceEnv="sim.env",
        TwoWheeledInvertedPendulumEnv="sim.env",
        load_profile="sim.profile_file",
        Spread="sim.randomise",
        lqr="sim.regulator",
        BalanceVectorEnv="sim.vector_env",
        CustomReward="sim.wrappers",
        SurvivalBonus="sim.wrappers",
    )

gymnasium.register(
    "TwoWheeledInvertedPendulum-v0",
    entry_point="sim.env:TwoWheeledInvertedPendulumEnv",
    vector_entry_point="sim.vector_env:cart_pole_vector_env",
)
gymnasium.register(
    "BalanceSim-v0", entry_point="sim.env:BalanceEnv", vector_entry_point="sim.vector_env:BalanceVectorEnv"
)
