"""A board that runs a known image, and the scheme's operations on it."""

import contextlib
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hopelab.capture.chipwhisperer.scope import ChipWhisperer
from hopelab.chips import VIRTUAL_UNIQUE_ID
from hopelab.emulator import TIMING_MODEL, Machine
from hopelab.errors import BenchError, FirmwareError, InputError, LabError
from hopelab.firmware.image import Image
from hopelab.hil.boards import Board
from hopelab.hil.boards.virtual import VirtualBoard
from hopelab.hil.boards.wired import WiredBoard
from hopelab.hil.device import Device, Outcome
from hopelab.hil.target_failures import explain_failure
from hopelab.hil.target_printing import PrintLog
from hopelab.hil.wire.link import Clock, Link, Patience, ReplyStatus
from hopelab.hil.wire.session import (
    CHUNK_BYTES,
    PERIOD_CYCLES,
    FirmwareStopped,
    Identity,
    Refused,
    RunResult,
    Session,
    periods_in,
)
from hopelab.results.provenance import source_of
from hopelab.results.records import Conditions, Origin, Subject
from hopelab.schemes.kinds import PROTOTYPES, WRONG_LENGTH, Prototype, Slot
from hopelab.schemes.scheme import CONTROL_BYTES

# The host counts a nanosecond of processor time as a cycle, and may get a small share of the time.
HOST_CYCLES_PER_S = 20_000_000
BLANK_IDS = (bytes(12), b"\xff" * 12)


class Declined(FirmwareError):
    """An operation returned non-zero, which is right only if its inputs were not valid."""


@dataclass(frozen=True)
class _Loaded:
    label: str
    layout: Prototype
    inputs: dict[Slot, bytes] = field(repr=False)


def conditions_of(board: str, image: Image, origin: Origin, timing_model: str | None) -> Conditions:
    facts = image.facts
    return Conditions(
        origin=origin,
        board=board,
        chip=facts.chip.name if facts else None,
        core=facts.chip.core.name if facts else None,
        clock_hz=facts.clock_hz if facts else None,
        wait_states=facts.wait_states if facts else None,
        compiler=image.compiler,
        flags=image.flags,
        hashes=image.hashes,
        hal=image.hal,
        timing_model=timing_model,
    )


def subject_of_image(image: Image, conditions: Conditions) -> Subject:
    scheme = image.scheme
    return Subject(
        scheme=scheme.name,
        impl=image.impl,
        conditions=conditions,
        image_sha256=image.sha256,
        linked=image.files,
        source=source_of(scheme.folder) if scheme.folder else None,
    )


class Target(Device):
    """After any failure the next call resets the board, which loses a kept secret key."""

    def __init__(
        self,
        name: str,
        board: Board,
        image: Image,
        cycle_limit: int,
        patience: Patience,
        chunk_bytes: int = CHUNK_BYTES,
        clock: Clock = time.monotonic,
    ) -> None:
        super().__init__(name, image.scheme, image.impl)
        self.board = board
        self.image = image
        self.bench_file: Path | None = None  # of the bench that opened it
        self.session = Session(Link(board, name, patience, clock), chunk_bytes)
        self.cycle_limit = periods_in(cycle_limit) * PERIOD_CYCLES
        self._held: dict[Slot, bytes] = {}  # what the board's slots hold
        self._kept_sk: bytes | None = None
        self._loaded: _Loaded | None = None
        self._ready = False
        self._printed = PrintLog(name, image)
        try:
            with self._watched("start-up"):
                board.flash(image)
                self.identity = self._greet()
        except BaseException:
            board.close()
            raise

    @property
    def origin(self) -> Origin:
        if self.image.facts is None:
            return "host"
        unique_id = self.identity.unique_id
        # Another emulator, such as Renode, leaves the id blank. No real chip does.
        return "simulated" if unique_id in (VIRTUAL_UNIQUE_ID, *BLANK_IDS) else "measured"

    @property
    def conditions(self) -> Conditions:
        timing_model = self._timing_model if self.origin == "simulated" else None
        return conditions_of(self.name, self.image, self.origin, timing_model)

    @property
    def subject(self) -> Subject:
        return subject_of_image(self.image, self.conditions)

    @property
    def _timing_model(self) -> str:
        return (
            TIMING_MODEL if self.identity.unique_id == VIRTUAL_UNIQUE_ID else "another emulator's"
        )

    @property
    def machine(self) -> Machine | None:
        """The emulator, if the board is a virtual one in this process."""
        return self.board.machine if isinstance(self.board, VirtualBoard) else None

    @property
    def scope(self) -> ChipWhisperer | None:
        return self.board.scope if isinstance(self.board, WiredBoard) else None

    def run(self, operation: str, coins: bytes | None = None, **inputs: bytes | None) -> Outcome:
        """With no coins the board uses its own randomness; with no sk, its last keypair's.

        Outputs are plain. A masked implementation's key may be given plain, or in its shares.
        """
        self.load(operation, coins, **inputs)
        self.start()
        return self.finish()

    def control(self, name: str, data: bytes) -> Outcome:
        self.load_control(name, data)
        self.start()
        return self.finish()

    def load(self, operation: str, coins: bytes | None = None, **inputs: bytes | None) -> None:
        layout = self.prototype(operation)
        given = {name: value for name, value in inputs.items() if value is not None}
        if "sk" in layout.inputs and self._kept_sk is not None:
            given.setdefault("sk", self._kept_sk)
        self._check_inputs(operation, given)
        slots = {
            slot: self._stored(operation, name, bytes(given[name]))
            for name, slot in layout.inputs.items()
        }
        if coins := self._checked_coins(operation, coins):
            slots[Slot.COINS] = coins
        self._load(_Loaded(operation, layout, slots))

    def load_control(self, name: str, data: bytes) -> None:
        controls = self.image.controls
        if name not in controls:
            raise InputError(f'there is no control "{name}"; the image has {", ".join(controls)}')
        if len(data) > CONTROL_BYTES:
            raise InputError(f"a control takes {CONTROL_BYTES} bytes, not {len(data)}")
        slots = {Slot.SMALL: bytes(data).ljust(CONTROL_BYTES, b"\0")}
        prototype = Prototype(3 + controls.index(name), {"data": Slot.SMALL}, {"data": Slot.SMALL})
        self._load(_Loaded(f"control {name}", prototype, slots))

    def start(self) -> bytes:
        """Sends the one short command that raises the trigger, and returns its bytes."""
        loaded = self._require_loaded()
        with self._watched(loaded.label):
            return self._start(loaded)

    def finish(self) -> Outcome:
        loaded, self._loaded = self._require_loaded(), None
        with self._watched(loaded.label):
            result = self._await_result(loaded)
            heap_bytes = self._ask_services(loaded.label)
            wanted = loaded.layout.outputs
            for slot in wanted.values():
                self._held.pop(slot, None)
            if result.returned != 0:
                self._check_may_decline(loaded.label, result.returned)
                if wanted.keys() & self.scheme.kind.any_length:  # of no known length
                    wanted = {}
            outputs = {name: self.session.get(slot, result) for name, slot in wanted.items()}
            if result.returned and not self.scheme.folder and any(map(any, outputs.values())):
                raise FirmwareError(f"it rejects its input, but does not zero {min(outputs)}")
            self._take_refreshed(loaded, result)
        self._held |= {slot: outputs[name] for name, slot in wanted.items()}
        self._kept_sk = outputs.get("sk", self._kept_sk)
        outputs = self.implementation.joined(loaded.label, outputs)
        stack_bytes = result.stack_bytes if self.image.facts else None
        draws = result.draws, result.draw_count
        return Outcome(outputs, result.cycles, stack_bytes, result.returned, *draws, heap_bytes)

    def finish_unread(self) -> int:
        """Gives only the cycles, and leaves the outputs on the board: they are slow to send."""
        loaded, self._loaded = self._require_loaded(), None
        with self._watched(loaded.label):
            result = self._await_result(loaded)
            self._ask_services(loaded.label)
            if result.returned != 0:
                self._check_may_decline(loaded.label, result.returned)
        refreshes, layout = self.implementation.refreshes, loaded.layout
        changed = {n: slot for n, slot in layout.inputs.items() if (loaded.label, n) in refreshes}
        for name, slot in (changed | layout.outputs).items():
            self._held.pop(slot, None)
            self._kept_sk = None if name == "sk" else self._kept_sk
        return result.cycles

    def forget_inputs(self) -> None:
        """Makes the next load send every input, so that the traffic does not tell which changed."""
        self._held = {}

    def reset(self) -> None:
        self._forget()
        with self._watched("start-up"):
            self.board.reset()
            self._greet()

    def close(self) -> None:
        """Erases the board's secrets, if it still answers, and lets go of it."""
        try:
            if self._ready and self._loaded is None:
                with contextlib.suppress(LabError):
                    self.session.close()
        finally:
            self._forget()
            self.board.close()

    def _greet(self) -> Identity:
        identity = self.session.identify()
        if identity.build_id != self.image.build_id:
            raise BenchError(
                f'board "{self.name}" runs build {identity.build_id}, not {self.image.build_id}\n'
                "  a stale image is never measured: flash it again"
            )
        self.session.open()
        if not identity.has_rng:
            self.session.seed()
        self._ready = True
        return identity

    def _ask_services(self, operation: str) -> int | None:
        """Logs what the operation printed, and returns the peak of its heap."""
        if not (self.image.has_heap or self.image.may_print):
            return None
        services = self.session.services()
        self._printed.write(operation, services)
        return services.heap_peak if self.image.has_heap else None

    def _forget(self) -> None:
        self._ready, self._held, self._kept_sk, self._loaded = False, {}, None, None

    @contextlib.contextmanager
    def _watched(self, doing: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._forget()
            if not isinstance(error, FirmwareError):
                raise
            if isinstance(error, FirmwareStopped):
                with contextlib.suppress(LabError):  # the crash matters more
                    self._ask_services(doing)
            failure = explain_failure(error, self.image, self.cycle_limit, doing)
            what = f'{self.scheme.name} ({self.impl}) on board "{self.name}", in {doing}'
            kind = type(error) if isinstance(error, Declined) else FirmwareError
            raise kind(f"{what}: {failure}") from error

    def _take_refreshed(self, loaded: _Loaded, result: RunResult) -> None:
        """The board lets these inputs change, so they are judged here."""
        implementation = self.implementation
        for name, slot in loaded.layout.inputs.items():
            if (loaded.label, name) not in implementation.refreshes:
                continue
            before, after = loaded.inputs[slot], self.session.get(slot, result)
            if why := implementation.shares[loaded.label, name].why_not_refreshed(before, after):
                raise FirmwareError(f"it must give {name} new shares, but {why}")
            self._held[slot] = after
            if self._kept_sk == before:
                self._kept_sk = after

    def _stored(self, operation: str, name: str, data: bytes) -> bytes:
        shares = self.implementation.shares.get((operation, name))
        is_plain = len(data) == self.scheme.sizes[name]
        return shares.split(data, secrets.token_bytes) if shares and is_plain else data

    def _load(self, loaded: _Loaded) -> None:
        if not self._ready:
            self.reset()
        with self._watched(loaded.label):
            for slot, data in loaded.inputs.items():
                if self._held.get(slot) != data:
                    self.session.put(slot, data)
                    self._held[slot] = data
        self._held.pop(Slot.COINS, None)  # the board uses them once
        self._loaded = loaded

    def _start(self, loaded: _Loaded) -> bytes:
        given_coins = Slot.COINS in loaded.inputs
        return self.session.start(loaded.layout.code, loaded.inputs, given_coins, self.cycle_limit)

    def _await_result(self, loaded: _Loaded) -> RunResult:
        facts = self.image.facts
        work_s = 1.1 * self.cycle_limit / (facts.clock_hz if facts else HOST_CYCLES_PER_S)
        try:
            return self.session.finish(work_s)
        except Refused as refusal:
            if refusal.status != ReplyStatus.BAD_INPUT:
                raise
        # Nothing ran. An input that was not sent again may have been damaged since.
        for slot, data in loaded.inputs.items():
            self.session.put(slot, data)
        self._start(loaded)
        return self.session.finish(work_s)

    def _require_loaded(self) -> _Loaded:
        if self._loaded is None:
            raise RuntimeError("load an operation first")
        return self._loaded

    def _check_may_decline(self, operation: str, returned: int) -> None:
        if self.implementation.chip_noise:
            raise BenchError(f'board "{self.name}" made no key: its RNG failed a health check')
        if operation == "encrypt" and returned in WRONG_LENGTH:
            sizes, length = self.scheme.sizes, WRONG_LENGTH.index(returned)
            raise FirmwareError(
                f"a message of {sizes['message']:,} bytes gives a ciphertext of {length:,}, "
                f"not {sizes['ct']:,}\n  if that is meant, set CRYPTO_CIPHERTEXTBYTES = {length} "
                "under [names] in the folder's build file"
            )
        prototype = PROTOTYPES.get(operation)  # a control has none
        if not (self.scheme.may_refuse and prototype and prototype.may_reject):
            raise Declined(f"it returned {returned}, not 0")
