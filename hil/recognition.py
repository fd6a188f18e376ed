"""Tells whether a folder is a standard scheme: by its sizes, its name, and one exchange."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hopelab.errors import FirmwareError, InputError
from hopelab.hil.bench import Bench
from hopelab.schemes.kinds import Values
from hopelab.schemes.model import fixed_bytes
from hopelab.schemes.scheme import Scheme
from hopelab.schemes.standards import STANDARDS, nearest_standard
from hopelab.schemes.standards.standard import Standard

_COINS = fixed_bytes("recognition", 64)
_NAMED_DRAFT = re.compile(r"draft|(?<![a-z])ipd", re.IGNORECASE)
_OPT_OUT = "if that is meant, put standard = false first in its marks file"


@dataclass(frozen=True)
class Recognition:
    standard: Standard | None = None
    note: str = ""  # what else it is, or seems to be
    is_doubtful: bool = False  # it may be a broken standard, so its bytes earn no pass


def recognise(scheme: Scheme, sources: Path, stated: bool | None) -> Recognition:
    """`stated` is the word of its marks. Otherwise only what it does can free it from its judge."""
    if scheme.folder is None:
        return Recognition()
    near = nearest_standard(scheme)
    if stated is False:
        return Recognition(note=f"its marks say that it is not {near.name}" if near else "")
    fits = near is not None and not near.misfit(scheme.sizes)
    if stated and not fits:
        raise InputError(
            f"the marks of {scheme.name} say standard = true, "
            f"but it has the sizes of none of {', '.join(STANDARDS)}"
        )
    names = f"{scheme.name} {scheme.prefix}"
    named_draft = bool(_NAMED_DRAFT.search(names))
    claimed = [
        s.family for s in STANDARDS.values() if s.claimed_by.search(names) and not named_draft
    ]
    if near is None:
        return (
            _doubt(f"it is named {claimed[0]}, but has other sizes") if claimed else Recognition()
        )

    seen, signs_without_coins = _exchange(scheme, sources)
    likeness = near.likeness(_COINS, seen)
    behaviour = likeness.ancestor and f"it behaves as {likeness.ancestor}"
    if stated or near.family in claimed or likeness.is_standard:
        if fits:
            return Recognition(replace(near, is_deterministic=signs_without_coins), behaviour)
        return _doubt(f"it looks like {near.name}, but {near.misfit(scheme.sizes)}")
    if behaviour and (not likeness.is_draft or named_draft):
        return Recognition(note=f"{behaviour}, so it is not {near.name}")
    if behaviour:  # the standard's own reference code goes by kyber and dilithium, too
        return _doubt(f"{behaviour}, as does {near.name} without its domain separation")
    if fits:
        why = f"it has the sizes of {near.name}, but does not behave as that"
        return _doubt(why, "put standard = true or false first in its marks file")
    return Recognition()


def _doubt(why: str, remedy: str = _OPT_OUT) -> Recognition:
    return Recognition(note=f"{why}; {remedy}, or give --reference", is_doubtful=True)


def _exchange(scheme: Scheme, sources: Path) -> tuple[Values, bool]:
    """As much of one as succeeds, and whether it signed without coins.

    It runs on no board of the user's. The checks themselves report a failure to build or to run.
    """
    bench, seen, signs_without_coins = Bench.default(sources), Values(), False
    boards = [name for name, board in bench.boards.items() if scheme.impls(board.platform)]
    boards.sort(key=lambda name: (name != "host", name != "m4"))
    with suppress(FirmwareError):
        if not (board := bench.holder(boards[0], scheme)[0]):
            return seen, False
        with bench.flash(board, scheme) as target:
            seen |= target.run("keypair", _COINS).outputs
            if "ct" in scheme.sizes:
                seen |= target.run("encaps", _COINS, pk=seen["pk"]).outputs
                rejected = target.run("decaps", sk=seen["sk"], ct=bytes(scheme.sizes["ct"]))
                seen["rejection"] = rejected.outputs["ss"]
            else:
                signed = target.run("sign", _COINS, sk=seen["sk"], message=_COINS)
                seen, signs_without_coins = seen | signed.outputs, signed.draw_count == 0
    return seen, signs_without_coins
