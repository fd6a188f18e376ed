"""A scheme's traits. The lab asks for these, and never tests a scheme's name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

from hopelab.chips import Platform
from hopelab.errors import FirmwareError, InputError
from hopelab.schemes.folder_build import FolderBuild
from hopelab.schemes.kinds import PROTOTYPES, Kind, Operation, Slot, Values
from hopelab.schemes.model import Model
from hopelab.schemes.shares import Shares

CONTROL_BYTES = 64

Parts = tuple[range, ...]


@dataclass(frozen=True)
class Implementation:
    name: str
    platforms: tuple[Platform, ...]
    # Patterns under firmware/, where {core} is the core's folder. A later file replaces an earlier
    # one of its name.
    kernels: tuple[str, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    is_tuned: bool = True  # so that it is set beside published figures
    chip_noise: bool = False  # it samples from the chip's generator, so it has no known answers
    # What an operation draws after its coins. These bytes decide no output, once it is joined.
    mask_bytes: Mapping[str, int] = field(default_factory=dict, hash=False)
    # The inputs and outputs that it holds in shares, by operation and name.
    shares: Mapping[tuple[str, str], Shares] = field(default_factory=dict, hash=False)
    # The inputs among those that it gives new shares, in place.
    refreshes: frozenset[tuple[str, str]] = frozenset()
    # Of the operation that uses the secret key. A folder says so in its marks, and of all three.
    claims_no_power_leak: bool = False
    on_demand: bool = False  # it runs only if it is named, or in a thorough suite
    makes_keys: bool = True

    def joined(self, operation: str, stored: Values) -> Values:
        """The plain values of inputs or outputs as they lie in the firmware's buffers."""
        return {
            name: shares.join(data) if (shares := self.shares.get((operation, name))) else data
            for name, data in stored.items()
        }


@dataclass(frozen=True)
class KeyLayout:
    """What each part of a secret key is for."""

    public: Parts  # copies and hashes of the public key
    working: Parts  # what decrypts or signs
    rejection: Parts = ()  # what only the answer to an invalid ciphertext depends on
    idle: Parts = ()  # what nothing needs


@dataclass(frozen=True)
class Scheme:
    name: str
    kind: Kind
    # Bytes of pk, sk, ct, and ss or message; or of pk, sk, signature, the longest message and sm.
    sizes: Mapping[str, int] = field(hash=False)
    # Bytes of coins for each operation that draws any. With `most_coins`, only a good length.
    coin_bytes: Mapping[str, int] = field(hash=False)
    implementations: tuple[Implementation, ...]  # on each platform, the first is the default
    cca: bool = False  # it must reject changed ciphertexts; a folder's marks may differ
    for_study_only: bool = False  # it is too weak to protect anything
    may_refuse: bool = False  # it may answer a malformed key or ciphertext with a non-zero return
    # If set, any operation takes up to so many coins, and a stream keyed from them follows.
    most_coins: int = 0
    alignment: int = 1  # that the types of its buffers guarantee; a folder's marks may ask for more
    cycle_limit: int = 200_000_000  # an operation that runs longer counts as an endless loop

    # Where these are None, the lab finds out by trial what it can.
    model: Model | None = field(default=None, compare=False)
    key_layout: KeyLayout | None = None
    public_coins: int | None = None  # so many of keypair's first coins make only the public seed
    public_samplers: tuple[str, ...] | None = None  # the functions whose length may vary
    declassifies: bool = False  # its code tells the tracker what becomes public

    files: tuple[str, ...] = ()  # a built-in scheme's own sources, under common/schemes/
    common_files: tuple[str, ...] = ("*.c",)  # and those that it needs from common/
    is_representative: bool = True  # if not, a relative with the same source stands in for it
    defines: tuple[tuple[str, str], ...] = ()
    folder: Path | None = None  # of a pqm4-style scheme
    prefix: str = ""  # PQClean's, in front of each name in api.h
    build: FolderBuild = field(default_factory=FolderBuild)

    @property
    def operations(self) -> tuple[Operation, ...]:
        return tuple(self.kind.entry_points)

    def operations_in(self, impl: str) -> tuple[Operation, ...]:
        return self.operations if self.implementation(impl).makes_keys else self.operations[1:]

    @property
    def argument(self) -> str:
        """What `--scheme` takes to name this scheme."""
        return str(self.folder) if self.folder else self.name

    @property
    def platforms(self) -> list[Platform]:
        return list(dict.fromkeys(p for each in self.implementations for p in each.platforms))

    def impls(self, platform: Platform) -> tuple[str, ...]:
        """The default comes first. Empty if the scheme cannot run there."""
        return tuple(each.name for each in self.implementations if platform in each.platforms)

    def implementation(self, name: str) -> Implementation:
        return next(each for each in self.implementations if each.name == name)

    def choose_impl(self, platform: Platform, impl: str | None) -> str:
        impls = self.impls(platform)
        if not impls:
            raise InputError(
                f"{self.name} has no implementation for {platform}; "
                f"it runs on {', '.join(self.platforms)}"
            )
        if impl is not None and impl not in impls:
            raise InputError(
                f'{self.name} has no implementation "{impl}" for {platform}; '
                f"choose from {', '.join(impls)}"
            )
        return impl or impls[0]

    def drawn_bytes(self, operation: str, impl: str) -> int:
        """So many given coins decide all that the operation draws, masks included."""
        masks = self.implementation(impl).mask_bytes.get(operation, 0)
        return self.most_coins or self.coin_bytes.get(operation, 0) + masks

    def stored_sizes(self, operation: str, impl: str) -> dict[str, int]:
        """`sizes`, as that operation's buffers hold them."""
        shared = self.implementation(impl).shares
        return {
            name: shares.stored_size(size) if (shares := shared.get((operation, name))) else size
            for name, size in self.sizes.items()
        }

    def message_bytes(self, wanted: int) -> int:
        """The length for a check's message, which a scheme may fix."""
        return wanted if "message" in self.kind.any_length else self.sizes.get("message", wanted)

    def slot_sizes(self, impl: str) -> dict[Slot, int]:
        sizes = dict.fromkeys(Slot, 0) | {Slot.SMALL: CONTROL_BYTES}
        for operation in self.operations:
            prototype, stored = PROTOTYPES[operation], self.stored_sizes(operation, impl)
            for name, slot in (*prototype.inputs.items(), *prototype.outputs.items()):
                # crypto_sign_open may write as many bytes as the signed message has.
                size = stored.get("sm" if name == "message" else name, stored[name])
                sizes[slot] = max(sizes[slot], size)
            sizes[Slot.COINS] = max(sizes[Slot.COINS], self.drawn_bytes(operation, impl))
        return sizes

    def exchange(self, run: Callable[[Operation, Values], Values], **given: bytes) -> Values:
        """Runs each operation on what came before it. Given keys take the place of keypair.
        A given message is repeated or cut to the scheme's length, if it has a fixed one.

        Raises FirmwareError unless the last one gives back the shared secret or the message.
        """
        values = given
        if message := given.get("message"):
            values["message"] = bytes(islice(cycle(message), self.message_bytes(len(message))))
        for operation in self.operations["sk" in given :]:
            if operation == self.kind.receiver:
                values |= self._around_a_failure(run, values)
            outputs = run(operation, PROTOTYPES[operation].inputs_from(values))
            for name in PROTOTYPES[operation].outputs.keys() & values.keys():
                if outputs.get(name) != values[name]:
                    raise FirmwareError(f"{operation} does not give back the {name}")
            values |= outputs
        return values

    def _around_a_failure(
        self, run: Callable[[Operation, Values], Values], values: Values
    ) -> Values:
        """What to go on with, if even the model cannot decrypt this ciphertext.

        By chance, one bit of the message is wrong. A CCA scheme then rejects, and as its noise
        follows from the message, it gets one more try with another.
        """
        if not (self.model and self.model.may_fail_to_decrypt):
            return {}
        sender, receiver = self.kind.sender, self.kind.receiver
        found = self.model.outputs(receiver, PROTOTYPES[receiver].inputs_from(values))
        if found:
            wrong = int.from_bytes(found["message"]) ^ int.from_bytes(values["message"])
            return found if wrong.bit_count() == 1 else {}
        other = {"message": bytes(byte ^ 0xFF for byte in values["message"])}
        return other | run(sender, PROTOTYPES[sender].inputs_from(values | other))
