"""Policies: memory, then a network. Their file, their import and export, and their fixed-point form."""

from typing import TYPE_CHECKING

from sim.lazy import lazy_names

if TYPE_CHECKING:
    from hil.policy.memory import Earlier as Earlier
    from hil.policy.memory import Integral as Integral
    from hil.policy.memory import LowPass as LowPass
    from hil.policy.memory import Magnitude as Magnitude
    from hil.policy.memory import PastAction as PastAction
    from hil.policy.memory import Sum as Sum
    from hil.policy.memory import frame_stack as frame_stack
else:
    _NAMES = ("Earlier", "Integral", "LowPass", "Magnitude", "PastAction", "Sum", "frame_stack")
    __getattr__, __all__ = lazy_names(**dict.fromkeys(_NAMES, "hil.policy.memory"))
