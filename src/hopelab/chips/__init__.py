"""The facts of each core, family, chip and board, for the build and the emulator alike."""

from hopelab.chips.boards import BOARDS, BoardFacts, ClockSource, Hal, bare_board
from hopelab.chips.cores import CORES, Core
from hopelab.chips.families import Family
from hopelab.chips.stm32 import CHIPS, VIRTUAL_UNIQUE_ID, Chip

Platform = str  # "host", the name of a core, or that of a coprocessor
PLATFORMS: tuple[Platform, ...] = ("host", *CORES)

__all__ = [
    "BOARDS",
    "CHIPS",
    "CORES",
    "PLATFORMS",
    "VIRTUAL_UNIQUE_ID",
    "BoardFacts",
    "Chip",
    "ClockSource",
    "Core",
    "Family",
    "Hal",
    "Platform",
    "bare_board",
]
