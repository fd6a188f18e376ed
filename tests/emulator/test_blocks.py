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
from support.snippets import machine_with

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


@pytest.mark.parametrize(("board", "wait_states"), WAYS)
def test_code_that_runs_off_the_end_of_flash_names_its_last_instruction(board, wait_states):
    machine = Machine(BOARDS[board])
    end = FLASH_START + machine.facts.chip.flash_bytes
    machine.program_flash(end - 16, b"\x01\x30" * 8)  # adds r0, #1
    for _ in range(20):
        stop, *_ = outcome(machine, end - 16, wait_states, {"sp": RAM_START + 512}, 1000, None)
        assert "where no code can be" in stop
        assert machine.native.last_started_pc == end - 2
        machine.native.prepare_call(end - 4, RAM_START + 512, 0)
        machine.native.run(1)  # so that the next round must set it afresh


def ticking(period):
    return f"poke 0xe000e014, {period - 1}; poke 0xe000e018, 0; poke 0xe000e010, 7"


def late(offset):
    """Moves r4 and r5 by `offset` in the last rounds, when the code is a block already."""
    return f"cmp r7, #3; bne 2f; ldr r0, ={offset}; adds r4, r0; adds r5, r0; 2: nop"


# Each has a set-up and a round of a loop, which r7 counts down. r4 points at secrets, and r5 not.
COPY = "ldr r0, [r4]; ldrh r1, [r4, #4]; str r0, [r5]; strb r1, [r5, #4]"
TABLE = "ldr r0, =f; ldm r0!, {r1, r2, r3}; ldr r1, [r0, #64]; ldr r2, [r0, r6]; adds r6, #16"
END_OF_RAM = "ldr r5, =ram_end - 160; ldr r4, =ram_end - 160"
LOOPS = {
    "interrupts": (ticking(701), f"{COPY}; {TABLE}"),
    "interrupts in a long block": (ticking(97), f".rept 20; {COPY}; .endr"),
    "wait states change": ("", f"{TABLE}; ldr r0, =acr; movs r1, #0x11; ands r1, r7; str r1, [r0]"),
    "mirror of flash": ("movs r4, #0", COPY),
    "stores leave RAM": (END_OF_RAM, "nop; stm r5!, {r0, r1, r2}"),
    "loads leave RAM": (END_OF_RAM, "nop; ldm r4!, {r0, r1, r2}"),
    "loads leave flash": ("ldr r4, =flash_end - 160", "nop; ldm r4!, {r0, r1, r2}"),
    "store to flash": ("", f"{late(FLASH_START - RAM_START)}; {COPY}"),
    "unaligned": ("", f"{late(1)}; {COPY}"),
    "sp dips": ("", "nop; sub sp, #64; nop; add sp, #64; mov r0, sp; subs r1, r0, r7; "
                "mov sp, r1; mov r2, sp; adds r6, r2; mov sp, r0"),
    "sp sinks": ("", "nop; sub sp, #8; push {r0, r1}; add sp, #12"),
}  # fmt: skip
LOOPS_OF_AN_M4 = {
    "bit-band": ("", f"{late(0x0200_0000)}; {COPY}"),
    "CCM": ("", f"{late(_native.CCM_START - RAM_START)}; {COPY}"),
    "unaligned trap": ("poke 0xe000ed14, 0x208", f"{late(1)}; {COPY}"),
    "IT": (ticking(211), f"{COPY}; lsrs r1, r7, #1; itet cs; addcs r6, r0; ldrcc r2, [r4]; "
           "strcs r2, [r5, #8]; adds r6, r2"),
    "pairs leave RAM": (f"{END_OF_RAM} + 4", "nop; ldrd r0, r1, [r4], #8"),
    "FPU words leave RAM": (END_OF_RAM, "nop; vstm r5!, {s0-s2}"),
    "sp is the second of a pair": ("", "mov r0, sp; subs r1, r0, r7; vmov s0, s1, r0, r1; "
                                   ".inst.w 0xec5d2a10; mov r2, sp; adds r6, r2; mov sp, r0"),
    **{
        f"FPU off for {use}": ("", f"cmp r7, #3; bne 2f; poke 0xe000ed88, 0; 2: nop; nop; {use}")
        for use in ("vmov s0, r0", "vldr s0, [r4]")
    },
}  # fmt: skip
HANDLER = """bx lr; function tick; ldr r0, [r4]; ldr r1, [r5, #16]; adds r1, r7; eors r1, r0
    ldr r2, =0xe000e018; ldr r2, [r2]; adds r1, r2; str r1, [r5, #16]; bx lr
    .section .vectors, "a"; .space 60; .word tick; .text"""


@pytest.mark.parametrize(
    ("board", "wait_states", "loops"),
    [("m0", 1, LOOPS), ("m4", 0, LOOPS | LOOPS_OF_AN_M4), ("m4", 5, LOOPS | LOOPS_OF_AN_M4)],
    ids=["m0", "m4", "m4-waiting"],
)
def test_a_loop_meets_interrupts_devices_and_faults_alike(board, wait_states, loops):
    chip = BOARDS[board].chip
    source = f""".set ram_end, {RAM_START + chip.ram_bytes}
        .set flash_end, {FLASH_START + chip.flash_bytes}
        .set acr, {0x4002_2000 if board == "m0" else 0x4002_3C00}"""
    for number, (set_up, body) in enumerate(loops.values()):
        source += f"\nfunction loop{number}; {set_up}; 1: {body}; subs r7, #1; bne 1b; bkpt; .ltorg"
    registers = {"sp": RAM_START + 4096, "r4": RAM_START + 2048, "r5": RAM_START + 1024}
    registers |= {"r6": 0, "r7": 40}
    machines = [machine_with(board, f"{source}\n{HANDLER}") for _ in range(2)]
    for number, name in enumerate(loops):
        seen = []
        for machine, in_blocks in zip(machines, (True, False), strict=True):
            machine.load(machine.program)
            case = machine, machine.program.entry(f"loop{number}"), wait_states, registers, 100_000
            tracker = tracker_of(machine, in_blocks=in_blocks)
            runs = outcome(*case, tracker), outcome(*case, None if in_blocks else AccessLog())
            seen.append((runs, memories(machine), tracked(tracker), tracker.reached().tobytes()))
        assert seen[0] == seen[1], name


def test_an_exception_frame_counts_as_stack_though_its_handler_raises_sp():
    handler = "function svc_handler; nop; nop; add sp, #32; bkpt"
    vectors = '.section .vectors, "a"; .space 44; .word svc_handler; .text'
    machine = machine_with("m0", f"svc 0; {handler}; {vectors}")
    entry, sp = machine.program.entry("f"), RAM_START + 4096
    assert {outcome(machine, entry, 0, {"sp": sp}, 100, None)[-1] for _ in range(8)} == {sp - 32}


@pytest.mark.parametrize("offset", [2, 300, 510, 512, 514])
def test_a_breakpoint_stops_a_long_block_anywhere(offset):
    machine = machine_with("m0", ".rept 400; adds r0, #1; .endr")
    assert {machine.call("f", 0).r0 for _ in range(8)} == {400}
    machine.begin_call("f", 0)
    assert machine.continue_to(machine.program.entry("f") + offset)
    assert machine.register("r0") == offset // 2


def test_new_code_in_flash_replaces_a_block_and_a_snapshot_brings_it_back():
    machine = machine_with("m0", "nop; movs r0, #3; nop")
    start = machine.snapshot()
    assert {machine.call("f").r0 for _ in range(8)} == {3}
    machine.program_flash(machine.program.entry("f") + 2, b"\x01")
    assert {machine.call("f").r0 for _ in range(8)} == {1}
    machine.restore(start)
    assert machine.call("f").r0 == 3


def test_a_block_that_spans_two_functions_is_charged_to_both():
    machine = machine_with("m0", "nop; nop; function g; nop; nop; nop; nop")
    with machine.observe(Profiler(machine.program)) as profiler:
        for _ in range(8):
            machine.call("f")
    costs = {row.name: (row.calls, row.own_cycles) for row in profiler.functions}
    assert (costs["f"], costs["g"]) == ((8, 8 * 2), (8, 8 * 7))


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
