"""The bench file's keys that say how a board is plugged in. With none, the board is virtual."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

FlasherName = Literal["openocd", "stm32flash", "chipwhisperer", "none"]
Line = Literal["dtr", "rts", "inverted-dtr", "inverted-rts"]
BootloaderMode = Literal["8e1", "8n1"]

SCOPE_PORT = "scope"

WIRING_CHOICES: dict[str, tuple[str, ...]] = {
    "flasher": get_args(FlasherName),
    "reset_line": get_args(Line),
    "boot_line": get_args(Line),
    "bootloader_mode": get_args(BootloaderMode),
}
_FLASHER_OF_KEY = {
    "probe_serial": "openocd",
    "openocd_scripts": "openocd",
    "bootloader_mode": "stm32flash",
}


def _plain_text(text: str) -> str:
    text = text.strip()
    if not 0 < len(text) <= 1000 or not text.isprintable():
        raise ValueError("it must be 1 to 1,000 printable characters")
    return text


def _tcl_text(text: str) -> str:
    """Between braces Tcl reads any other text as text."""
    if re.search(r"[{}\\]", text):
        raise ValueError(f"OpenOCD cannot be given the braces or backslashes in {text}")
    return text


Text = Annotated[str, AfterValidator(_plain_text)]
TclText = Annotated[Text, AfterValidator(_tcl_text)]


class Wiring(BaseModel):
    """Relative paths count from the folder in the validation's context: the bench file's."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    port: Text | None = None  # a device's path, one of pyserial's URLs, or "scope"
    usb_serial: Text | None = None
    scope: Text | None = None  # the name of a table in [scopes]
    reset_line: Line | None = None  # the adapter's line that goes to NRST
    boot_line: Line | None = None  # and to BOOT0

    flasher: FlasherName | None = None
    probe_serial: TclText | None = None
    openocd_scripts: tuple[TclText, ...] = ()
    bootloader_baud: Annotated[int, Field(strict=True, ge=1200, le=115_200)] = 115_200
    bootloader_mode: BootloaderMode = "8e1"

    @field_validator("port")
    @classmethod
    def _place_port(cls, port: str | None, info: ValidationInfo) -> str | None:
        if port and port.lower() == SCOPE_PORT:
            return SCOPE_PORT
        if port and port.lower().startswith("spy://"):
            raise ValueError("spy:// would log secret keys, as they cross the wire")
        return port if port is None or "://" in port else str(beside_the_file(port, info))

    @field_validator("openocd_scripts", mode="before")
    @classmethod
    def _one_script_is_a_list(cls, scripts: object) -> object:
        return [scripts] if isinstance(scripts, str) else scripts

    @field_validator("openocd_scripts")
    @classmethod
    def _place_scripts(cls, scripts: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        """A name that is no file beside the bench file is one of OpenOCD's own."""
        paths = {name: beside_the_file(name, info) for name in scripts}
        return tuple(_tcl_text(str(p)) if p.is_file() else name for name, p in paths.items())

    @model_validator(mode="after")
    def _it_is_whole(self) -> Self:
        given = self.model_fields_set.intersection(Wiring.model_fields)
        if self.port and self.usb_serial:
            raise ValueError("give port or usb_serial, not both")
        if not self.is_wired:
            if given:  # or else a forgotten port would make a real board a virtual one
                raise ValueError(f"{min(given)} needs a port or a usb_serial")
            return self
        if self.flasher is None:
            raise ValueError(f"flasher is missing; choose from {', '.join(get_args(FlasherName))}")
        for key, flasher in _FLASHER_OF_KEY.items():
            if key in given and self.flasher != flasher:
                raise ValueError(f'{key} is for flasher = "{flasher}", not "{self.flasher}"')
        if self.port == SCOPE_PORT:
            self._check_scope_port()
        elif self.flasher == "chipwhisperer":
            raise ValueError('flasher = "chipwhisperer" needs port = "scope"')
        if self.flasher == "stm32flash":
            if "://" in (self.port or ""):
                raise ValueError("stm32flash needs a device as its port, not a URL")
            if bool(self.boot_line) != bool(self.reset_line):
                raise ValueError("stm32flash takes both boot_line and reset_line, or neither")
        if self.boot_line and self.reset_line and self.boot_line[-3:] == self.reset_line[-3:]:
            raise ValueError("boot_line and reset_line must be different lines")
        return self

    def _check_scope_port(self) -> None:
        if self.scope is None:
            raise ValueError('port = "scope" needs scope = "NAME", and a table [scopes.NAME]')
        if self.flasher == "stm32flash":
            raise ValueError('stm32flash cannot use the scope\'s port; choose "chipwhisperer"')
        if self.reset_line or self.boot_line:
            raise ValueError("the scope's port has no DTR or RTS: it uses nRST and PDIC")

    @property
    def is_wired(self) -> bool:
        return bool(self.port or self.usb_serial)

    def devices(self) -> list[str]:
        """What the board shares with no other, under names that are the same in every run."""
        names = []
        if self.usb_serial:
            names.append(f"the USB port {self.usb_serial.lower()}")
        if self.port and self.port != SCOPE_PORT:
            names.append(self.port if "://" in self.port else os.path.realpath(self.port))
        if self.flasher == "openocd":
            names.append(f"the probe {(self.probe_serial or 'that OpenOCD finds first').lower()}")
        return names


def line_state(line: Line, high: bool) -> tuple[str, bool]:
    """The line, and whether to assert it. On a TTL adapter an asserted line is low."""
    return line[-3:], high == line.startswith("inverted")


def beside_the_file(name: str, info: ValidationInfo) -> Path:
    return Path(info.context or ".", os.path.expanduser(name)).absolute()  # noqa: PTH111
