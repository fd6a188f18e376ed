"""Decides what each class holds, for any scheme and operation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from hopelab.analysis.groups import seeded_bytes
from hopelab.errors import InputError
from hopelab.hil.device import Device
from hopelab.hil.secrets.classes import (
    CONTROLS,
    RNG_SEED,
    BoardKeys,
    Classes,
    ControlData,
    FixedMessage,
    Inputs,
    ModelKeys,
    NoisyOrRandom,
    RandomCoins,
    RandomKeys,
    ValidOrInvalid,
)
from hopelab.hil.secrets.marks import Marks
from hopelab.hil.secrets.masks import GeneratorUse
from hopelab.hil.secrets.regions import operation_secrets, public_parts
from hopelab.hil.secrets.trials import Randomness, Trials, machine_of, run_seeded
from hopelab.schemes.kinds import PROTOTYPES
from hopelab.schemes.model import Coefficients
from hopelab.schemes.scheme import Scheme

FIXED_RANDOM, VALID_INVALID, FIXED_MESSAGE = "fixed-random", "valid-invalid", "fixed-message"
BHASIN = "bhasin"
RULES = (FIXED_RANDOM, VALID_INVALID, FIXED_MESSAGE, BHASIN)

_MESSAGE_BYTES = 32
_LEAST_SHARE_BYTES = 4  # shorter ones may be equal by chance
_SHARED_AFRESH = "the lab shared the key afresh for each trace, which the device must do as well"
_SAME_SECRET = (
    "a random key holds the same secret as the fixed one, since it decapsulates its ciphertext; "
    "check public_in_key, and that keypair uses its coins"
)
_UNHELD = "a secret comes from the chip's generator, so no class can hold it fixed"
_BOTH_INVALID = (
    "both classes reject the ciphertext, so that only the key differs; "
    "this test says nothing of one that is accepted"
)


def rules_for(scheme: Scheme, operation: str) -> tuple[str, ...]:
    """The tests that apply. Verification has no secret, and so has none."""
    if operation in CONTROLS:
        return (FIXED_RANDOM,)
    if not PROTOTYPES[operation].secret_output:
        return ()
    may_be_cca = scheme.cca or not scheme.model  # a folder's marks may say that it is
    return RULES if may_be_cca and "ct" in PROTOTYPES[operation].inputs else (FIXED_RANDOM,)


def check_rule(scheme: Scheme, operation: str, rule: str) -> None:
    if operation not in (*scheme.operations, *CONTROLS):
        known = ", ".join(scheme.operations)
        raise InputError(f'{scheme.name} has no operation "{operation}"; it has {known}')
    if rule not in RULES:
        raise InputError(f'a campaign has no classes "{rule}"; choose from {", ".join(RULES)}')
    if not rules_for(scheme, operation):
        raise InputError(f"{operation} handles no secret, so there is nothing to test")
    if rule not in rules_for(scheme, operation):
        opener = scheme.kind.receiver if scheme.kind.sent == "ct" else "decaps"
        raise InputError(
            f'"{rule}" tests {opener} of a CCA scheme, not {operation} of {scheme.name}'
        )


def coefficients_of(scheme: Scheme, marks: Marks) -> Sequence[Coefficients]:
    """Empty if neither the model nor the marks say how a ciphertext is packed."""
    marked = [Coefficients(m.bytes, m.bits, m.modulus or 2**m.bits) for m in marks.coefficients]
    return scheme.model.coefficients() if scheme.model and not marked else marked


def make_classes(
    target: Device,
    operation: str,
    rule: str,
    seed: int,
    marks: Marks | None = None,
    *,
    masks_off: bool = False,
) -> Classes:
    """The target makes the keys and ciphertexts of a scheme with no model, now and later."""
    scheme, marks = target.scheme, marks or Marks()
    check_rule(scheme, operation, rule)
    if operation in CONTROLS:
        is_masked = operation != "leak"
        return ControlData(seed=seed, control=operation, is_masked=is_masked, masks_off=masks_off)
    if rule == BHASIN and not coefficients_of(scheme, marks):
        raise InputError(
            f"Bhasin's test raises one coefficient, and the marks of {scheme.name} do not say how "
            "its ciphertext packs them\n  add a [[coefficients]] table with bytes and bits"
        )

    def coins(purpose: str) -> bytes:
        size = scheme.most_coins or scheme.coin_bytes[purpose]
        return seeded_bytes(size, seed, "fixed", purpose)

    values = _honest(target, "keypair", coins=coins("keypair"))
    sender = scheme.kind.sender
    values["message"] = seeded_bytes(scheme.message_bytes(_MESSAGE_BYTES), seed, "message")
    send = partial(_honest, target, sender, **PROTOTYPES[sender].inputs_from(values))
    if "ct" in PROTOTYPES[operation].inputs:
        values |= send(coins=coins(sender))
    classes = replace(_fixed_or_random(target, operation, seed, marks, values), masks_off=masks_off)
    if not isinstance(classes, RandomKeys) or "ct" not in classes.fixed:
        return classes
    other = classes.fixed | {"sk": classes.keys([-1])[0]}
    if isinstance(classes, BoardKeys):
        outcome, name = run_seeded(target, operation, **other), scheme.kind.received
        # A rejection may leave the buffer as it was, with the message that was encrypted.
        if outcome.outputs[name] == values[name] and not (outcome.returned and name == "message"):
            classes = replace(classes, gap=_SAME_SECRET)

    if rule == FIXED_RANDOM:
        if not marks.is_cca(scheme):
            return classes
        # No random key accepts the ciphertext, so the fixed key must be one of their kind.
        return replace(
            classes,
            fixed=other,
            method=", ".join(filter(None, ("both classes rejected", classes.method))),
            notes=(*classes.notes, _BOTH_INVALID),
        )
    chosen: dict[str, Any] = {
        "seed": seed,
        "secrets": classes.secrets,
        "keys": classes,
        "encaps": send,
        "coin_bytes": len(coins(sender)),
        "message_bytes": scheme.sizes.get("message", 0),
        "is_masked": classes.is_masked,
        "random_keys": classes.is_masked,
        "masks_off": masks_off,
        "method": classes.method,
        "notes": classes.notes * classes.is_masked,
        "gap": classes.gap * classes.is_masked,  # random keys would cancel a leak as public
    }
    if rule == BHASIN:
        return NoisyOrRandom(**chosen, coefficients=coefficients_of(scheme, marks))
    return (ValidOrInvalid if rule == VALID_INVALID else FixedMessage)(**chosen)


def _honest(target: Device, operation: str, **inputs: bytes) -> Inputs:
    modelled = model_outputs(target.scheme, operation, inputs)
    return modelled or run_seeded(target, operation, **inputs).outputs


def _fixed_or_random(
    target: Device, operation: str, seed: int, marks: Marks, values: Inputs
) -> RandomCoins:
    scheme, pk, sk = target.scheme, values["pk"], values["sk"]
    drawn = scheme.drawn_bytes(operation, target.impl)
    fixed = {"coins": seeded_bytes(drawn, seed, "fixed", operation)} if drawn else {}
    fixed |= PROTOTYPES[operation].inputs_from(values)
    trials = Trials(target, operation, dict(fixed), marks)
    secret, deciding, draws_masks, generator = (
        _stated_randomness(target, operation) if scheme.model else trials.randomness(pk)
    )
    masks = (range(deciding, drawn),) if deciding < drawn else ()
    draws_masks |= generator is GeneratorUse.MASKS
    stated = target.implementation.shares.get((operation, "sk"))
    shares = (stated or marks.key_shares) if "sk" in fixed else None
    if shares and not stated:
        trials.check_shares()
    if generator is GeneratorUse.SECRETS:
        fixed[RNG_SEED] = seeded_bytes(8, seed, "fixed", RNG_SEED)
    shared: dict[str, Any] = {
        "seed": seed,
        "secrets": operation_secrets(
            scheme, operation, marks, sk, pk, masks, generator, key_is_shared=stated is not None
        ),
        "fixed": fixed,
        "secret": secret,
        "secret_input": PROTOTYPES[operation].secret_input,
        "masks": masks,
        "generator_masks": generator is GeneratorUse.MASKS,
        "is_masked": draws_masks or shares is not None,
        "method": "fresh shares" if shares else "fresh masks" if draws_masks else "",
        "gap": _UNHELD * (generator is GeneratorUse.SECRETS and machine_of(target) is None),
    }
    seed_varies = operation == "keypair" and not scheme.public_coins
    why = "" if scheme.model else PROTOTYPES[operation].why_lengths_vary

    if "sk" in fixed and scheme.model:
        return ModelKeys(**shared, model=scheme.model, shares=shares)
    if "sk" in fixed:
        public = (*public_parts(sk, pk), *(mark.bytes for mark in marks.public_in_key))
        held = ", ".join(f"{part.start}:{part.stop}" for part in public)
        note = f"bytes {held} of the secret key are public, and were held fixed"
        return BoardKeys(
            **shared,
            shares=shares,
            keypair=partial(_honest, target, "keypair"),
            public=public,
            why_lengths_vary=why,
            notes=(note,) * bool(held) + tuple(_on_shares(target, seed, sk, marks)),
        )
    if seed_varies and scheme.model:
        why = "one hash gives both the secret and the public seed, whose sampling rejects values"
    if target.implementation.chip_noise:
        fixed[RNG_SEED] = seeded_bytes(8, seed, "fixed", RNG_SEED)
        why = "the noise comes from the chip's generator, and the code waits for it"
    return RandomCoins(**shared, why_lengths_vary=why, public_data_varies=seed_varies)


def _on_shares(target: Device, seed: int, sk: bytes, marks: Marks) -> Iterator[str]:
    if not marks.shared_in_key:
        return
    yield _SHARED_AFRESH
    coins = seeded_bytes(target.scheme.drawn_bytes("keypair", target.impl), seed, "another key")
    other = _honest(target, "keypair", coins=coins)["sk"]
    for part in marks.shared_in_key:
        size = len(part.bytes) // part.shares
        for at in part.bytes[::size]:
            if size >= _LEAST_SHARE_BYTES and sk[at : at + size] == other[at : at + size]:
                yield f"keypair leaves the share in bytes {at}:{at + size} the same for any key"


def model_outputs(scheme: Scheme, operation: str, inputs: Inputs) -> Inputs | None:
    """None for a control, or for a scheme that has no model."""
    if not scheme.model or operation in CONTROLS:
        return None
    coins = inputs.get("coins", b"")[: scheme.coin_bytes.get(operation, 0)]  # less masks
    given = PROTOTYPES[operation].inputs_from(inputs)
    return scheme.model.outputs(operation, given | ({"coins": coins} if coins else {}))


def _stated_randomness(target: Device, operation: str) -> Randomness:
    scheme = target.scheme
    size = scheme.coin_bytes.get(operation, 0)
    public = scheme.public_coins if operation == "keypair" else None
    secret = (range(public or 0, size),) if size else ()
    draws_masks = operation in target.implementation.mask_bytes
    return Randomness(secret, size, draws_masks, GeneratorUse.NONE)
