"""Code that runs often runs as basic blocks. Nothing may tell that from the interpreter's work."""

import random
from collections import Counter
from contextlib import nullcontext

import pytest

from hopelab.chips import BOARDS
from hopelab.chips.stm32 import FLASH_START, RAM_START
from hopelab.emulator import Machine, PowerProbe, Profiler, Program, _native
from hopelab.emulator.access_log import AccessLog
from hopelab.emulator.disassembly import disassemble
from hopelab.emulator.machine import REGISTER_NAMES
from hopelab.emulator.secrets import Origin, SecretTracker
from hopelab.firmware.build import build_image
from hopelab.schemes import BUILT_IN
from support.random_instructions import (
    COMPUTING,
    NARROW,
    SYSTEM,
    TRANSFERRING,
    draw_code,
    draw_word,
)

SLOT_BYTES = 64
BKPT = b"\x00\xbe"
NARROW_TRANSFERS = ["011xxxxxxxxxxxxx", "0101xxxxxxxxxxxx", "100xxxxxxxxxxxxx", "01001xxx0000xxxx"]
NARROW_TRANSFERS += ["1011x100xxxxxxxx", "1100xxxxxxxxxxxx"]
WAYS = [("m0", 0), ("m0", 1), ("m3", 0), ("m4", 0), ("m4", 5), ("m4-paper", 3), ("m4-f303", 2)]


def draw_body(generator, trial, registers):
    """Up to eight instructions that run to their end from these registers, when tried in RAM."""
    patterns = NARROW + NARROW_TRANSFERS
    if trial.facts.chip.core.armv7m:
        patterns = patterns * 2 + COMPUTING + TRANSFERRING * 4
    body, address = [], RAM_START + 6144
    for _ in range(30):
        code = draw_code(generator, generator.choice(patterns))
        if len(body) < 8 and not SYSTEM.match(disassemble(code, 0)):
            trial.write(address, tried := b"".join([*body, code, BKPT]))
            outcome(trial, address, 0, registers, 1000, None)
            body += [code] * (trial.register("pc") == address + len(tried) - len(BKPT))
    return b"".join([*body, BKPT]).ljust(SLOT_BYTES, b"\0")


def draw_registers(generator, chip):
    """Mostly pointers, into each memory and near their ends, so that most transfers succeed."""
    places = [RAM_START + 2048] * 6 + [FLASH_START + 2048, RAM_START + chip.ram_bytes - 16]
    places += [RAM_START + boundary for boundary in chip.sram_boundaries]
    places += [_native.CCM_START + 2048] * bool(chip.ccm_bytes)

    def value():
        pointer = generator.choice(places) + generator.randrange(-64, 64, 4)
        small = generator.randrange(0, 64, generator.choice([4, 4, 1]))
        return generator.choices([pointer, small, draw_word(generator)], [6, 2, 1])[0]

    values = {name: value() for name in REGISTER_NAMES if name not in ("pc", "fpscr")}
    return values | {"sp": RAM_START + 4096, "xpsr": generator.getrandbits(4) << 28}


def outcome(machine, address, wait_states, registers, budget, instrument):
    native = machine.native
    native.prepare_call(address, registers["sp"], wait_states)
    for name, value in registers.items():
        machine.set_register(name, value)
    with machine.observe(instrument) if instrument else nullcontext():
        try:
            stop = native.run(budget)
        except _native.Fault as fault:
            stop = str(fault)
    values = [machine.register(name) for name in REGISTER_NAMES]
    return stop, values, native.cycles, native.instructions, native.lowest_sp


def memories(machine):
    chip = machine.facts.chip
    ccm = machine.read(_native.CCM_START, chip.ccm_bytes) if chip.ccm_bytes else b""
    return machine.read(RAM_START, chip.ram_bytes), ccm


def tracker_of(machine, *, in_blocks):
    tracker = SecretTracker(machine)
    tracker.mark(RAM_START + 2048, 1024, Origin.SECRET_KEY)
    tracker.mark(RAM_START + 4096, 6, Origin.COINS)
    if not in_blocks:
        tracker.record_cycles()
    return tracker


def tracked(tracker):
    ram = RAM_START, 8192
    marks = tracker.origins(*ram).tobytes(), tracker.writers(*ram).tobytes()
    return marks, tracker.native.registers, tracker.native.flags, tracker.native.hazards()


def compare_random_code(board, wait_states, seed, count):
    """Returns the instructions that ran."""
    generator, facts = random.Random(f"{board} {wait_states} {seed}"), BOARDS[board]
    states = [draw_registers(generator, facts.chip) for _ in range(count)]
    trial = Machine(facts)
    bodies = [draw_body(generator, trial, registers) for registers in states]
    in_blocks, singly = Machine(facts), Machine(facts)
    for machine in (in_blocks, singly):
        machine.program_flash(FLASH_START, b"".join(bodies))
        machine.native.scramble_ram()
    plain = None, AccessLog()  # it needs every hook, so the interpreter runs each instruction
    for index, (body, usual) in enumerate(zip(bodies, states, strict=True)):
        address = FLASH_START + index * SLOT_BYTES
        if index % 8 == 0:  # before everything has become secret
            trackers = tracker_of(in_blocks, in_blocks=True), tracker_of(singly, in_blocks=False)
        for run in range(14):
            others = generator.sample(list(generator.choice(states).items()), 3 * max(0, run - 7))
            budget = generator.randrange(1, 20) if run == 6 else 100_000
            case = address, wait_states, usual | dict(others), budget
            first, second = trackers if run % 3 == 2 else plain
            assert outcome(in_blocks, *case, first) == outcome(singly, *case, second), body.hex()
        assert memories(in_blocks) == memories(singly), body.hex()
        assert tracked(trackers[0]) == tracked(trackers[1]), body.hex()
    return in_blocks.instructions


@pytest.mark.parametrize(("board", "wait_states"), WAYS)
def test_random_code_gives_the_same_state_cycles_and_secrets(board, wait_states):
    assert compare_random_code(board, wait_states, 0, 150) > 12_000


@pytest.mark.full
@pytest.mark.parametrize(("board", "wait_states"), WAYS)
def test_much_more_random_code_does(board, wait_states):
    for seed in range(1, 21):
        assert compare_random_code(board, wait_states, seed, 500) > 40_000


@pytest.fixture(params=["m0", "m4", "m4-paper"])
def machine(request):
    facts = BOARDS[request.param]
    return Machine(facts, Program.load(build_image(facts, BUILT_IN["newhope"], "opt").elf))


def encapsulate(machine):
    return machine.call("lab_encaps", wait_states=machine.facts.wait_states)


def test_a_profile_gives_each_instruction_the_cycles_that_it_has_in_a_trace(machine):
    start = machine.snapshot()
    with machine.observe(PowerProbe()) as probe:
        traced = encapsulate(machine)
    machine.restore(start)
    with machine.observe(Profiler(machine.program)) as profiler:
        assert encapsulate(machine) == traced
    cycles = {pc: cost.cycles for pc, cost in profiler.instructions.items() if cost.cycles}
    assert cycles == Counter(probe.pcs().tolist())
    assert sum(cost.executions for cost in profiler.instructions.values()) == traced.instructions
    assert sum(function.own_cycles for function in profiler.functions) == traced.cycles


def test_a_breakpoint_stops_code_that_has_already_run_as_a_block(machine):
    start = machine.snapshot()
    with machine.observe(Profiler(machine.program)) as profiler:
        encapsulate(machine)
    often = [(pc, c.executions) for pc, c in profiler.instructions.items() if c.executions > 20]
    for pc, executions in random.Random(0).sample(often, 20):
        machine.restore(start)
        machine.begin_call("lab_encaps")
        assert machine.continue_to(pc, executions)
        assert not machine.continue_to(pc)


def test_tracking_reaches_and_marks_the_same_in_a_whole_operation(machine):
    start, seen = machine.snapshot(), []
    for in_blocks in (True, False):
        machine.restore(start)
        tracker = tracker_of(machine, in_blocks=in_blocks)
        tracker.mark(*machine.program.symbol("lab_coins"), Origin.COINS)
        with machine.observe(tracker):
            encapsulate(machine)
        origins = tracker.origins(RAM_START, machine.facts.chip.ram_bytes)
        assert (origins != 0).sum() > 1_000
        seen.append((tracked(tracker), origins.tobytes(), tracker.reached().tobytes()))
    assert seen[0] == seen[1]
