"""The port's registers, and scripts of raw transfers for `Coprocessor.play`."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

# A step is its action << 24 | its offset << 16 | its value. apb_master.cpp has the same codes.
Script = NDArray[np.uint32]
_READ, _WRITE, _RESET, _WAIT, _REWIND = (action << 24 for action in range(5))

# What the master sees of a step, above the 16 bits that it read.
SAW_ERROR, SAW_BUSY = 1 << 16, 1 << 17
CYCLES_PER_TRANSFER = 2


class Register(IntEnum):
    """Every offset that the port's address lines can take."""

    STATUS = 0x0
    COMMAND = 0x2
    DATA = 0x4
    PARAMETERS = 0x6
    MODULUS = 0x8
    ADDRESS = 0xA
    STEP = 0xC
    UNMAPPED = 0xE


class Command(IntEnum):
    LOAD_PUBLIC_KEY = 0
    LOAD_SECRET_KEY = 1
    ENCRYPT = 2
    DECRYPT = 3


def _script(steps: ArrayLike) -> Script:
    return np.atleast_1d(steps).astype(np.uint32)


RESET = _script(_RESET)
WAIT = _script(_WAIT)  # until `busy` falls
REWIND = _script(_REWIND)  # the simulation goes back to where the script began


def reads(offsets: ArrayLike) -> Script:
    return _script(_READ | _script(offsets) << 16)


def writes(offsets: ArrayLike, values: ArrayLike) -> Script:
    return _script(_WRITE | _script(offsets) << 16 | _script(values))


def command(which: Command, data: bytes = b"") -> Script:
    words = np.frombuffer(data, "<u2")
    return np.hstack([writes(Register.COMMAND, which), writes(Register.DATA, words)])


def register_of(step: int) -> Register:
    return Register(step >> 16 & 0xFF)


def count_transfers(script: Script) -> int:
    return int(np.count_nonzero(script < _RESET))
