"""Operations on each board: their bytes, their figures, their randomness and their secrets."""

from dataclasses import replace

import pytest

from hopelab.chips import BOARDS
from hopelab.chips.stm32 import RAM_START
from hopelab.emulator import Machine, Program
from hopelab.errors import BenchError, InputError
from hopelab.hil.bench import Bench, open_virtual
from hopelab.hil.board_settings import BoardSettings
from hopelab.hil.wire.link import ReplyStatus
from hopelab.hil.wire.session import Refused
from hopelab.schemes import BUILT_IN
from hopelab.schemes.kinds import Slot

NEWHOPE, MODEL = BUILT_IN["newhope"], BUILT_IN["newhope"].model
COINS = bytes(range(100, 164))


def ram_of(target):
    return target.machine.read(RAM_START, target.image.facts.chip.linked_ram_bytes)


def status_of_a_bare_keypair(target, given_coins):
    target.session.start(0, {}, given_coins, target.cycle_limit)
    with pytest.raises(Refused) as refusal:
        target.session.finish(1)
    return refusal.value.status


@pytest.mark.parametrize(
    ("board", "impl"), [("host", "ref"), ("m0", "ref"), ("m0", "opt"), ("m4", "ref"), ("m4", "opt")]
)
def test_both_roles_match_the_model(board, impl):
    pk, sk = MODEL.keypair(COINS)
    ct, ss = MODEL.encaps(pk, COINS[:32])
    with Bench.default().open(board, NEWHOPE, impl) as target:
        keypair = target.run("keypair", COINS)
        assert keypair.outputs == {"pk": pk, "sk": sk}
        assert sum(keypair.draws) == 64
        assert target.run("encaps", COINS[:32], pk=pk).outputs == {"ct": ct, "ss": ss}
        assert target.run("decaps", ct=ct).outputs == {"ss": ss}
        assert target.conditions.origin == ("host" if board == "host" else "simulated")


@pytest.mark.parametrize("board", ["m0", "m4", "m4-paper"])
def test_the_boards_figures_are_those_of_the_operation_alone(board):
    with Bench.default().open(board, NEWHOPE) as target:
        outcome = target.run("keypair", COINS)
        facts, program = target.image.facts, Program.load(target.image.elf)
        assert 0 < target.machine.trigger_cycles - outcome.cycles < 150
    alone = Machine(facts, program)
    alone.write(program.symbol(Slot.COINS.symbol).address, COINS)
    called = alone.call("lab_keypair", wait_states=facts.wait_states)
    # The overhead that is taken off includes the return of an empty function.
    # With wait states, the two callers also leave other lines in the flash cache.
    assert -4 * facts.wait_states <= called.cycles - outcome.cycles <= 6 + 8 * facts.wait_states
    assert outcome.stack_bytes == called.stack_bytes


@pytest.mark.parametrize("board", ["m0", "m4", "m4-paper"])
def test_cycles_do_not_depend_on_where_the_coins_came_from(board):
    pk, _ = MODEL.keypair(COINS)
    with Bench.default().open(board, NEWHOPE) as target:
        counts = {
            target.run("encaps", c, pk=pk).cycles for c in (COINS[:32], None, None, bytes(32))
        }
    assert len(counts) == 1


@pytest.mark.parametrize("board", ["host", "m0", "m4"])
def test_own_randomness_never_repeats_within_or_across_resets(board):
    keys = set()
    with Bench.default().open(board, NEWHOPE) as target:
        for _ in range(2):
            keys |= {target.run("keypair").outputs["sk"] for _ in range(2)}
            target.reset()
    assert len(keys) == 4


@pytest.mark.parametrize("board", ["host", "m0", "m4"])
def test_given_coins_are_used_once(board):
    with Bench.default().open(board, NEWHOPE) as target:
        given = target.run("keypair", COINS).outputs
        assert status_of_a_bare_keypair(target, given_coins=True) == ReplyStatus.BAD_INPUT
        assert target.run("keypair").outputs != given


def test_the_f0_makes_no_key_until_it_is_seeded():
    with Bench.default().open("m0", NEWHOPE) as target:
        target.board.reset()
        target.session.open()
        assert status_of_a_bare_keypair(target, given_coins=False) == ReplyStatus.UNSEEDED
        assert target.machine.trigger_pulses == 0


@pytest.mark.parametrize("fault", ["seed-error", "dead-source", "clock-error", "stuck"])
@pytest.mark.parametrize(("impl", "good_words"), [("opt", 0), ("opt", 9), ("rng", 200)])
def test_the_f4_makes_no_key_from_a_failing_rng(fault, impl, good_words):
    with Bench.default().open("m4", NEWHOPE, impl) as target:
        target.machine.break_rng(fault, after_words=good_words)
        with pytest.raises(BenchError, match="RNG failed a health check"):
            target.run("keypair")
        target.machine.break_rng("none")
        assert len(target.run("keypair").outputs["pk"]) == 1824


@pytest.mark.parametrize("board", ["m0", "m4"])
def test_secrets_do_not_outlive_their_use(board):
    with Bench.default().open(board, NEWHOPE) as target:
        pk, sk = target.run("keypair", COINS).outputs.values()
        assert sk in ram_of(target)
        assert COINS[32:40] not in ram_of(target)
        ss = target.run("decaps", ct=MODEL.encaps(pk, bytes(32))[0]).outputs["ss"]
    left = ram_of(target)
    assert not any(
        secret[i : i + 8] in left for secret in (sk, ss) for i in range(0, len(secret), 8)
    )


def test_outputs_left_on_the_board_are_never_taken_for_the_earlier_ones():
    with Bench.default().open("m4", NEWHOPE, "opt") as target:
        keys = target.run("keypair").outputs
        sent = target.run("encaps", pk=keys["pk"]).outputs
        target.load("keypair")
        target.start()
        target.finish_unread()
        with pytest.raises(InputError, match="needs sk"):
            target.run("decaps", ct=sent["ct"])
        assert target.run("decaps", sk=keys["sk"], ct=sent["ct"]).outputs["ss"] == sent["ss"]


def test_an_outcome_never_prints_its_keys():
    with Bench.default().open("host", NEWHOPE) as target:
        assert len(repr(target.run("keypair"))) < 150


@pytest.mark.parametrize(
    ("operation", "inputs", "words"),
    [
        ("sign", {}, 'no operation "sign"'),
        ("keypair", {"coins": bytes(32)}, "takes 64 bytes of coins, not 32"),
        ("keypair", {"coins": b""}, "takes 64 bytes of coins, not 0"),
        ("keypair", {"pk": bytes(1824)}, "takes no pk"),
        ("encaps", {"pk": bytes(928)}, "needs pk of 1,824 bytes, not 928"),
        ("decaps", {"ct": bytes(2048)}, "needs sk"),
    ],
)
def test_wrong_inputs_are_named(operation, inputs, words):
    with Bench.default().open("host", NEWHOPE) as target, pytest.raises(InputError, match=words):
        target.run(operation, **inputs)


def test_a_stale_image_is_never_measured():
    wanted, stale = (
        Bench.default().build("m4", NEWHOPE, "opt"),
        Bench.default().build("m4", NEWHOPE, "ref"),
    )
    with pytest.raises(BenchError, match=f"runs build {stale.build_id}"):
        open_virtual("m4", replace(wanted, elf=stale.elf), NEWHOPE.cycle_limit)


@pytest.mark.parametrize(
    "settings",
    [
        *({"model": model} for model in BOARDS if len(model) > 8),
        {"model": "m0", "clock_hz": 8_000_000, "baud": 38_400, "trigger_pin": "PC8"},
        {"model": "m0", "clock_hz": 12_000_000, "baud": 9_600, "rx_pin": "PA15"},
        {"model": "m0", "clock_source": "crystal", "source_hz": 25_000_000, "clock_hz": 40_000_000},
        {"model": "cw308-stm32f0", "clock_hz": 29_491_200, "tx_pin": "PB6", "rx_pin": "PB7"},
        {"model": "m4", "clock_hz": 168_000_000, "baud": 921_600, "trigger_pin": "PE15"},
        {"model": "m4", "clock_hz": 12_000_000, "tx_pin": "PD5", "rx_pin": "PD6"},
        {"model": "m4", "clock_source": "internal", "clock_hz": 16_000_000},
        {"model": "cw308-stm32f4", "clock_hz": 147_456_000, "tx_pin": "PB6", "rx_pin": "PB7"},
    ],
    ids=lambda settings: "-".join(map(str, settings.values())),
)
def test_any_valid_clock_pins_and_baud_rate_boot(settings):
    with Bench({"board": BoardSettings(**settings)}).open("board", NEWHOPE) as target:
        assert target.run("keypair", COINS).outputs["pk"] == MODEL.keypair(COINS)[0]
        target.run("keypair")
        assert target.machine.trigger_pulses == 2
