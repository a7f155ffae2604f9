"""What each microcontroller can store and compute, which sets the size of its policy."""

from dataclasses import dataclass
from typing import Literal

BoardName = Literal["atmega328p", "stm32f103", "esp32"]


@dataclass(frozen=True)
class Budget:
    store_bytes: int  # of flash, for the stored policy and its settings
    inference_ms: float  # of processor time in each step
    delay_ms: float  # from a measurement to a stored policy's action, since inference spans ticks
    width: int  # of the widest layer
    terms: int  # of memory
    values: int  # that RAM holds at once: the features, what they remember, and the outputs of two layers
    speed: float  # of integer arithmetic, as a multiple of the ATmega328P's


# The ATmega328P's figures are measured on the emulated chip. The others have no firmware yet, so theirs are estimates.
BUDGETS: dict[BoardName, Budget] = {
    "atmega328p": Budget(store_bytes=4096, inference_ms=4.0, delay_ms=12, width=32, terms=24, values=80, speed=1),
    "stm32f103": Budget(store_bytes=16_384, inference_ms=4.0, delay_ms=12, width=64, terms=64, values=250, speed=12),
    "esp32": Budget(store_bytes=16_384, inference_ms=4.0, delay_ms=12, width=64, terms=64, values=250, speed=40),
}


def board_number(name: BoardName) -> int:
    """As a board reports it."""
    return list(BUDGETS).index(name)
