"""The harness file: a function of any ELF, and what its arguments hold."""

import builtins
import re
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from hopelab.chips import CHIPS
from hopelab.errors import InputError
from hopelab.hil.secrets.shares import Sharing
from hopelab.hil.spelling import suggest
from hopelab.toml_files import read_toml

MOST_ARGUMENTS, MOST_BYTES = 32, 2**20

Role = Literal["secret", "public", "random", "output"]


def _one_of(choices: list[str]) -> BeforeValidator:
    def choose(text: object) -> str:
        if (word := str(text).strip().lower()) not in choices:
            raise ValueError(f'"{text}" is not known; {suggest(word, choices)}')
        return word

    return BeforeValidator(choose)


def _from_hex(text: object) -> bytes:
    """The message leaves the text out, since it may be a secret."""
    if isinstance(text, str) and text.strip().lower().startswith("0x"):
        raise ValueError('write the bytes in the order of memory, with no "0x"')
    if not isinstance(text, str) or not re.fullmatch(r"(\s*[0-9a-fA-F]{2})+\s*", text):
        raise ValueError('it must be two hex digits a byte, in quotes, such as "00ff"')
    return bytes.fromhex("".join(text.split()))


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_File = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=4096, pattern=r"^[^\x00]*$"),
    AfterValidator(lambda path: path.replace("\\", "/")),
]


class Argument(Sharing):
    """A pointer to a buffer, or else a `value`."""

    role: Annotated[Role, _one_of(list(get_args(Role)))] | None = None
    bytes: Annotated[int, Field(strict=True, ge=1, le=MOST_BYTES)] = 0  # of each share
    hex: Annotated[builtins.bytes, BeforeValidator(_from_hex)] | None = Field(None, repr=False)
    symbol: Name | None = None
    value: Annotated[int, Field(strict=True, ge=-(2**31), lt=2**32)] | None = None

    @property
    def size(self) -> int:
        return self.bytes * self.shares

    def __str__(self) -> str:
        if self.value is not None:
            return f"value {self.value}"
        shares = f" in {self.shares} shares" if self.shares > 1 else ""
        numbers = f", {self.width}-byte numbers mod {self.modulus}" if self.modulus else ""
        return f"{self.role} {self.bytes:,} B{shares}{numbers}"

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if self.value is not None:
            if others := sorted(self.model_fields_set - {"value"}):
                raise ValueError(f"value is passed as it is, and takes no {others[0]}")
            return self
        if self.role is None:
            raise ValueError("role is missing; give a role and bytes, or a value")
        if not self.bytes:
            raise ValueError("bytes is missing")
        if self.width and self.bytes % self.width:
            raise ValueError(f"bytes must be a multiple of the width, which is {self.width} bytes")
        if self.hex is None:
            return self
        if self.role == "random":
            raise ValueError("hex cannot fix a random argument; make its role public")
        if len(self.hex) != self.bytes:
            raise ValueError(f"hex holds {len(self.hex):,} bytes, but bytes is {self.bytes:,}")
        if self.join(self.hex.ljust(self.size, b"\0")) != self.hex:
            raise ValueError("hex holds a number that is not below the modulus")
        return self


class Harness(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    elf: _File
    chip: Annotated[str, _one_of(list(CHIPS))]
    function: Name
    setup: Name | None = None
    arguments: Annotated[tuple[Argument, ...], Field(max_length=MOST_ARGUMENTS)]

    @model_validator(mode="after")
    def _has_a_secret(self) -> Self:
        if not self.buffers("secret"):
            raise ValueError('arguments: none has role = "secret", so there is nothing to test')
        return self

    def buffers(self, *roles: Role) -> dict[str, Argument]:
        """Those with these roles, or else all, by the names that kept traces give them."""
        return {
            buffer_name(number): argument
            for number, argument in enumerate(self.arguments, start=1)
            if argument.role in (roles or get_args(Role))
        }


def buffer_name(number: int) -> str:
    return f"argument{number}"


def read_harness(path: Path) -> Harness:
    try:
        return Harness.model_validate(read_toml(path, "harness file"))
    except ValidationError as error:
        raise mistakes_in(path, *map(_describe, error.errors())) from None


def mistakes_in(path: Path, *mistakes: str) -> InputError:
    lines = "".join(f"\n  {mistake}" for mistake in mistakes)
    return InputError(f"the harness file {path} has mistakes:{lines}")


def _describe(details: ErrorDetails) -> str:
    path = details["loc"]
    place = ", ".join(f"number {at + 1}" if isinstance(at, int) else at for at in path)
    if details["type"] == "extra_forbidden":
        keys = (Argument if path[1:] else Harness).model_fields
        return f"{place}: there is no such key; {suggest(str(path[-1]), keys)}"
    if details["type"] == "missing":
        return f"{place} is missing"
    if details["type"] in ("tuple_type", "model_type"):
        return f'{place}: write a list of tables, such as [{{role = "secret", bytes = 4}}]'
    cause = details.get("ctx", {}).get("error", details["msg"])
    return f"{place}: {cause}" if place else str(cause)
