"""What each microcontroller can store and compute, which sets the size of its policy."""

from dataclasses import dataclass
from typing import Literal

BoardName = Literal["atmega328p", "stm32f103", "esp32"]


@dataclass(frozen=True)
class Budget:
    store_bytes: int  # of flash, for the stored policy and its settings
    inference_ms: float  # in each step
    width: int  # of the widest layer, whose values must fit the RAM
    terms: int  # of memory
    speed: float  # of integer arithmetic, as a multiple of the ATmega328P's


BUDGETS: dict[BoardName, Budget] = {
    "atmega328p": Budget(store_bytes=4096, inference_ms=2.0, width=32, terms=24, speed=1),
    "stm32f103": Budget(store_bytes=16_384, inference_ms=4.0, width=64, terms=64, speed=12),
    "esp32": Budget(store_bytes=16_384, inference_ms=4.0, width=64, terms=64, speed=40),
}
