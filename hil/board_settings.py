"""One board's table in the bench file."""

from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from hopelab.chips import BOARDS, CHIPS, BoardFacts, ClockSource, Hal, Platform
from hopelab.chips.clocks import clock_tree
from hopelab.chips.peripherals import Clock
from hopelab.chips.pins import ROM_PINS, board_pins
from hopelab.errors import InputError
from hopelab.hil.spelling import suggest
from hopelab.hil.wiring import WIRING_CHOICES, Text, Wiring, beside_the_file
from hopelab.schemes.kinds import Operation
from hopelab.schemes.ring_lwe import COPROCESSOR
from hopelab.schemes.scheme import Scheme

Count = Annotated[int, Field(strict=True, gt=0, lt=1 << 32)]
Seconds = Annotated[float, Field(strict=True, gt=0, le=1e7)]
PinName = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]

CHOICES: dict[str, tuple[str, ...]] = {
    "model": ("host", *BOARDS, COPROCESSOR),
    "chip": tuple(CHIPS),
    "clock_source": get_args(ClockSource),
    "hal": get_args(Hal),
    "operations": get_args(Operation),
    **WIRING_CHOICES,
}
FACT_KEYS = tuple(fact.name for fact in fields(BoardFacts))


class BoardSettings(Wiring):
    model: str  # the board's own name, if that is a model's

    # Changes to the model's facts.
    chip: str | None = None
    clock_source: ClockSource | None = None
    source_hz: Count | None = None
    clock_hz: Count | None = None
    wait_states: Annotated[int, Field(strict=True, ge=0)] | None = None
    usart: str | None = None
    tx_pin: PinName | None = None
    rx_pin: PinName | None = None
    trigger_pin: PinName | None = None
    baud: Count | None = None
    hal: Hal | None = None
    prefetch: bool | None = None

    rtl: Text | None = None  # a coprocessor's folder, in place of hardware/rtl/

    # Used only when named, or when a scheme does not fit another board with its core.
    on_demand: bool = False
    chunk_bytes: Literal[64, 128] = 128
    cycle_limit: Annotated[int, Field(strict=True, gt=0, le=10**12)] | None = None

    # Power campaigns on this board.
    operations: tuple[Operation, ...] | None = None
    traces: Count | None = None
    time_limit_s: Seconds | None = None

    @field_validator(*CHOICES, mode="before")
    @classmethod
    def _one_of_the_choices(cls, value: object, info: ValidationInfo) -> object:
        key = info.field_name or ""
        if key != "operations":
            return _choose(value, CHOICES[key])
        values = value if isinstance(value, list | tuple) else [value]
        return None if value is None else [_choose(item, CHOICES[key]) for item in values]

    @field_validator("usart", mode="before")
    @classmethod
    def _name_the_usart(cls, value: object) -> object:
        """A bare number is that USART's."""
        if type(value) not in (int, str):
            return value
        name = str(value).strip().upper()
        return f"USART{name}" if name.isdigit() else name

    @field_validator("rtl")
    @classmethod
    def _place_rtl(cls, folder: str | None, info: ValidationInfo) -> str | None:
        return folder and str(beside_the_file(folder, info).absolute())

    @model_validator(mode="after")
    def _the_chip_can_do_it(self) -> Self:
        if self.rtl and not self.is_coprocessor:
            raise ValueError(f'rtl is for model = "{COPROCESSOR}"')
        if self.facts is None:
            lacked = {*FACT_KEYS, *Wiring.model_fields}
            lacked |= {"chunk_bytes", "cycle_limit"} if self.is_coprocessor else set()
            if keys := self.model_fields_set & lacked:
                raise ValueError(
                    f"the {'host' if self.is_host else 'coprocessor'} has no {min(keys)}"
                )
            return self
        try:
            board_pins(self.facts)
            clock_tree(self.facts)
        except InputError as error:
            raise ValueError(str(error)) from None
        self._check_rom_pins(self.facts)
        return self

    def _check_rom_pins(self, facts: BoardFacts) -> None:
        # No real ROM speaks 8n1. That is a virtual chip on a pty, whose wiring is its own.
        by_rom = self.flasher in ("stm32flash", "chipwhisperer") and self.bootloader_mode == "8e1"
        if by_rom and (facts.tx_pin, facts.rx_pin) != ROM_PINS:
            tx, rx = ROM_PINS
            raise ValueError(
                f'flasher = "{self.flasher}" needs the ROM bootloader, which listens on {tx} and '
                f"{rx}, not on {facts.tx_pin} and {facts.rx_pin}; set usart = 1, "
                f'tx_pin = "{tx}" and rx_pin = "{rx}", or flasher = "openocd"'
            )

    @property
    def is_host(self) -> bool:
        return self.model == "host"

    @property
    def rtl_folder(self) -> Path | None:
        return Path(self.rtl) if self.rtl else None

    @property
    def is_coprocessor(self) -> bool:
        return self.model == COPROCESSOR

    @cached_property
    def facts(self) -> BoardFacts | None:
        """None unless it is a microcontroller."""
        if self.model not in BOARDS:
            return None
        model = BOARDS[self.model]
        changes = self.model_dump(include=set(FACT_KEYS), exclude_none=True)
        chip = changes["chip"] = CHIPS[self.chip] if self.chip else model.chip
        if self.clock_source == "internal":
            changes.setdefault("source_hz", chip.family.rcc.oscillator(Clock.HSI).hz)
        if self.clock_hz not in (None, model.clock_hz):
            least = chip.family.flash.least_wait_states(changes["clock_hz"])
            changes.setdefault("wait_states", least)
        return replace(model, **changes)

    @property
    def platform(self) -> Platform:
        return self.facts.chip.core.name if self.facts else self.model

    def impls(self, scheme: Scheme) -> tuple[str, ...]:
        """Those for its core, but for any that needs an RNG which its chip lacks."""
        offered = scheme.impls(self.platform)
        if self.facts and self.facts.chip.has_rng:
            return offered
        return tuple(name for name in offered if not scheme.implementation(name).chip_noise)


def _choose(value: object, choices: tuple[str, ...]) -> object:
    if not isinstance(value, str):
        return value
    if value.strip().lower() not in choices:
        raise ValueError(f'"{value}" is not known; {suggest(value, choices)}')
    return value.strip().lower()
