"""A bench: named boards, and the way to get a scheme running on each."""

import math
import os
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

from hopelab.capture.chipwhisperer.discovery import find_serial_number
from hopelab.capture.chipwhisperer.scope import ChipWhisperer
from hopelab.capture.chipwhisperer.settings import ScopeSettings
from hopelab.chips import Hal
from hopelab.chips.boards import DEFAULT_BOARDS, EXTRA_BOARDS, VIRTUAL_BOARDS
from hopelab.errors import FirmwareError, InputError
from hopelab.firmware import limits, opencm3
from hopelab.firmware.build import FIRMWARE_DIR, DoesNotFit, build_image
from hopelab.firmware.folders import core_in_name
from hopelab.firmware.image import Image
from hopelab.firmware.toolchain import Toolchain
from hopelab.hil.bench_file import read_bench_file
from hopelab.hil.board_settings import BoardSettings
from hopelab.hil.boards.drivers import connect
from hopelab.hil.boards.host import HostBoard
from hopelab.hil.boards.locks import Reservations
from hopelab.hil.boards.serial_port import paths_with_serial
from hopelab.hil.boards.virtual import VirtualBoard
from hopelab.hil.boards.wired import WiredBoard
from hopelab.hil.coprocessor_target import CoprocessorTarget
from hopelab.hil.device import Device
from hopelab.hil.spelling import suggest
from hopelab.hil.target import Target
from hopelab.hil.wire.frames import LONGEST_FRAME
from hopelab.hil.wire.link import Clock, Patience
from hopelab.hil.wire.session import CHUNK_BYTES, PERIOD_CYCLES
from hopelab.schemes.kinds import Operation, Values
from hopelab.schemes.ring_lwe import COPROCESSOR
from hopelab.schemes.scheme import Scheme

BENCH_FILE = Path("bench.toml")

# A pipe loses nothing, but a busy machine may keep the child waiting.
HOST_PATIENCE = Patience(reply_s=15, attempts=2)
# A virtual board's time is not the wall's, so only its cycle budget ends a wait.
VIRTUAL_PATIENCE = Patience(reply_s=math.inf)


@dataclass(frozen=True)
class Bench:
    boards: Mapping[str, BoardSettings]
    path: Path | None = None  # None for the default bench
    sources: Path = FIRMWARE_DIR
    clock: Clock = time.monotonic  # for the deadlines of wired boards
    scopes: Mapping[str, ScopeSettings] = field(default_factory=dict)
    _reservations: Reservations = field(default_factory=Reservations, compare=False, repr=False)

    @classmethod
    def load(cls, path: Path | str | None = None, sources: Path | None = None) -> Self:
        """With no path: bench.toml in the current folder, or else the default bench."""
        if path is None and not os.path.lexists(BENCH_FILE):  # a broken link is an error
            return cls.default(sources)
        path = Path(path or BENCH_FILE)
        tables = read_bench_file(path)
        return cls(tables.boards, path, sources or chosen_sources(), scopes=tables.scopes)

    @classmethod
    def default(cls, sources: Path | None = None) -> Self:
        """The host and the virtual boards, on libopencm3 if OPENCM3_DIR is set."""
        hal: Hal = "libopencm3" if opencm3.is_named() else "registers"
        boards = {"host": BoardSettings(model="host")} | {
            name: BoardSettings(model=name, on_demand=name not in DEFAULT_BOARDS, hal=hal)
            for name in VIRTUAL_BOARDS
        }
        boards[COPROCESSOR] = BoardSettings(model=COPROCESSOR, on_demand=True)
        return cls(boards, None, sources or chosen_sources())

    def board(self, name: str) -> BoardSettings:
        if name not in self.boards:
            where = self.path or "the default bench"
            raise InputError(f'there is no board "{name}" in {where}; {suggest(name, self.boards)}')
        return self.boards[name]

    def default_boards(self) -> list[str]:
        return [name for name, board in self.boards.items() if not board.on_demand]

    def default_boards_for(self, scheme: Scheme) -> list[str]:
        """With a board on demand if only that has the core for which a folder is named. Code for
        the M3 runs on an M4 too, but a pass there hides its variable-time multiplies."""
        usual = self.default_boards()
        core = core_in_name(scheme.folder) if scheme.folder else None
        own = [name for name, board in self.boards.items() if board.platform == core]
        return usual if set(own) & set(usual) else usual + own[:1]

    def spare_coprocessors(self) -> list[str]:
        return [name for name, b in self.boards.items() if b.is_coprocessor and b.on_demand]

    def joins_thorough_suite(self, board: str) -> bool:
        return self.path is not None or board not in EXTRA_BOARDS

    def holder(
        self,
        board: str,
        scheme: Scheme,
        impl: str | None = None,
        toolchain: Toolchain | None = None,
    ) -> tuple[str | None, str | None]:
        """The board itself, or the smallest spare that holds the image; and why not the board."""
        reason = None
        for candidate in (board, *self._spares(board)):
            try:
                self.build(candidate, scheme, impl, toolchain)
            except DoesNotFit as error:
                reason = reason or str(error)
            except opencm3.NoOpencm3 as error:
                if reason is None:
                    raise
                reason += f"\n  {candidate} was not tried: {error}"
            else:
                return candidate, reason
        return None, reason

    def build(
        self,
        board: str,
        scheme: Scheme,
        impl: str | None = None,
        toolchain: Toolchain | None = None,
        trigger_at: str | None = None,
    ) -> Image:
        if self.board(board).is_coprocessor:
            raise InputError(f'board "{board}" is a coprocessor, and has no firmware')
        facts = self.board(board).facts
        return build_image(facts, scheme, impl, toolchain, self.sources, trigger_at)

    def open(
        self,
        board: str,
        scheme: Scheme,
        impl: str | None = None,
        toolchain: Toolchain | None = None,
        trigger_at: str | None = None,
    ) -> Device:
        """Builds the image, flashes it, and checks that the board then runs it."""
        if (settings := self.board(board)).is_coprocessor:
            return CoprocessorTarget(board, scheme, impl, settings.rtl_folder)
        return self.flash(board, scheme, impl, toolchain, trigger_at)

    def flash(
        self,
        board: str,
        scheme: Scheme,
        impl: str | None = None,
        toolchain: Toolchain | None = None,
        trigger_at: str | None = None,
    ) -> Target:
        """As `open`, for a board with firmware."""
        target = self._start(board, self.build(board, scheme, impl, toolchain, trigger_at))
        target.bench_file = self.path
        return target

    def cycle_limit(self, board: str, image: Image) -> int:
        """Past it, an operation counts as an endless loop. firmware/limits.py gives the reasons."""
        scheme = image.scheme
        if given := self.board(board).cycle_limit or scheme.build.cycle_limit:
            return given
        if scheme.folder is None:
            return scheme.cycle_limit
        if image.facts is None:
            return limits.HOST_NANOSECONDS
        if (image.trial_cycles or 0) < limits.USUAL_CYCLES:
            return max(scheme.cycle_limit, limits.limit_after(image.trial_cycles or 0))
        if scheme.cycle_limit > limits.USUAL_CYCLES or not scheme.impls("host"):
            return scheme.cycle_limit
        return limits.limit_after_host(_longest_on_host(scheme, self.sources))

    def _start(self, board: str, image: Image) -> Target:
        settings = self.board(board)
        limit = self.cycle_limit(board, image)
        if settings.facts is None:
            return Target(
                board, HostBoard(board), image, limit, HOST_PATIENCE, settings.chunk_bytes
            )
        if not settings.is_wired:
            return open_virtual(board, image, limit, settings.chunk_bytes)
        wired, patience = self.connect(board), wired_patience(settings.facts.baud)
        return Target(board, wired, image, limit, patience, settings.chunk_bytes, self.clock)

    def connect(self, board: str) -> WiredBoard:
        """A wired board's port and flasher. It is reserved until it is closed."""
        settings = self.board(board)
        assert settings.facts is not None
        facts, scope = settings.facts, None
        if settings.scope:
            scope = ChipWhisperer(settings.scope, self.scopes[settings.scope], facts.source_hz)
        return connect(board, settings, facts, self.reserve(board), scope, settings.chunk_bytes)

    def reserve(self, board: str) -> ExitStack:
        """Keeps other runs off the board until the result is closed. Raises BoardBusy."""
        devices = self.board(board).devices()
        if serial := self.board(board).usb_serial:  # another bench file may name its path
            devices += paths_with_serial(serial)
        if scope := self.board(board).scope:
            devices.append(f"the scope {find_serial_number(scope, self.scopes[scope])}")
        return self._reservations.reserve(board, devices)

    def twin(self, target: Target) -> Target:
        """A new virtual board that runs the same image."""
        return open_virtual(target.name, target.image, target.cycle_limit)

    def _spares(self, name: str) -> list[str]:
        """Boards on demand with the same core and more memory, smallest first."""
        platform = self.board(name).platform
        memory = {
            other: (board.facts.chip.linked_ram_bytes, board.facts.chip.flash_bytes)
            for other, board in self.boards.items()
            if board.facts and board.platform == platform
        }
        larger = [o for o in memory if self.boards[o].on_demand and memory[o] > memory[name]]
        return sorted(larger, key=memory.__getitem__)


@cache
def _longest_on_host(scheme: Scheme, sources: Path) -> int:
    """Nanoseconds, of the operations that end there."""
    times = [0]

    def timed(operation: Operation, inputs: Values) -> Values:
        outcome = host.run(operation, **inputs)
        times.append(outcome.cycles)
        return outcome.outputs

    with suppress(FirmwareError), Bench.default(sources).open("host", scheme) as host:
        scheme.exchange(timed, message=bytes(32))
    return max(times)


def wired_patience(baud: int) -> Patience:
    """A second, and the time that the longest request and reply spend on the wire."""
    byte_s = 10 / baud
    return Patience(reply_s=1 + 2 * LONGEST_FRAME * byte_s, quiet_s=0.05 + 2 * byte_s)


def chosen_sources() -> Path:
    """The firmware folder that HOPELAB_FIRMWARE names, or else the one that was installed."""
    if not (named := os.environ.get("HOPELAB_FIRMWARE")):
        return FIRMWARE_DIR
    if not Path(named, "common/hal.h").is_file():
        raise InputError(f"HOPELAB_FIRMWARE is {named}, which is not a copy of hopelab's firmware/")
    return Path(named).resolve()


def open_virtual(
    name: str, image: Image, cycle_limit: int, chunk_bytes: int = CHUNK_BYTES
) -> Target:
    if image.facts is None:
        raise InputError("the host's image cannot run on a virtual board")
    # The firmware's own limit comes first; the emulator's is for code that disables it.
    board = VirtualBoard(image.facts, cycle_limit + 2 * PERIOD_CYCLES)
    return Target(name, board, image, cycle_limit, VIRTUAL_PATIENCE, chunk_bytes)
