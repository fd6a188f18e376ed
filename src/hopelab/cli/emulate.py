"""`hopelab emulate`: any ELF on a virtual chip."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from hopelab.chips import CHIPS, BoardFacts, bare_board
from hopelab.cli import options, output
from hopelab.errors import InputError

if TYPE_CHECKING:
    from hopelab.emulator import Machine, Program
    from hopelab.emulator.tracing import Step

_MOST_JSON_STEPS = 1_000_000


def emulate(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A linked ELF. --pty can do without.")
    ] = None,
    chip: Annotated[str | None, typer.Option(metavar="C", help=", ".join(CHIPS) + ".")] = None,
    board: Annotated[
        str | None,
        typer.Option(metavar="B", help="Or a board of the bench, to check its pins and baud rate."),
    ] = None,
    call: Annotated[
        str | None,
        typer.Option(metavar="SYMBOL", help="Skip start-up and run this function of no arguments."),
    ] = None,
    send: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Bytes for the firmware's UART.")
    ] = None,
    budget: Annotated[
        int, typer.Option(metavar="CYCLES", min=1, max=2**53, help="Fail if it runs longer.")
    ] = 500_000_000,
    profile: Annotated[bool, typer.Option("--profile", help="Show cycles by function.")] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="List each instruction with its cycles.")
    ] = False,
    gdb: Annotated[
        int | None,
        typer.Option(metavar="PORT", min=0, max=65535, help="Wait for GDB on 127.0.0.1; 0 is any."),
    ] = None,
    pty: Annotated[
        bool,
        typer.Option(
            "--pty", help="Print a serial port's path, and be a board on it until Ctrl-C."
        ),
    ] = False,
    bench: options.BenchOption = None,
    data: options.DataOption = options.DEFAULT_DATA,
    as_json: options.JsonOption = False,
) -> None:
    """Run an ELF on a virtual chip, and count its cycles.

    From reset it runs until the firmware waits for the UART, loops on the spot, sleeps or hits a
    breakpoint, and shows what it sent. With --call, data is loaded, the stack is at the top of RAM
    and the flash has no wait states.

    \b
    Example: hopelab emulate test.elf --chip stm32f407 --call main --profile
    """
    from contextlib import nullcontext

    from hopelab.emulator import TIMING_MODEL, Machine, Profiler, Program
    from hopelab.emulator.gdb.connection import Disconnected
    from hopelab.emulator.gdb.server import DebuggedMachine
    from hopelab.emulator.tracing import TracedMachine

    if call is not None and send:
        raise InputError("--send needs the firmware's start-up code, which --call skips")
    if trace and gdb is not None:
        raise InputError("give --trace or --gdb, not both")
    facts = _board_facts(chip, board, bench)
    if pty:
        if call is not None or send or profile or trace or gdb is not None:
            raise InputError("--pty takes no --call, --send, --profile, --trace or --gdb")
        _serve(Machine(facts, Program.load(file) if file else None), as_json)
    if file is None:
        raise InputError("give an ELF to run, or --pty for a blank chip")
    program = Program.load(file)
    steps: list[Step] = []
    machine: Machine
    if trace:
        machine = TracedMachine(facts, program, _collector(steps) if as_json else _printer(program))
    elif gdb is not None:
        machine = DebuggedMachine(
            facts, program, gdb, lambda at: output.progress(f"waiting for GDB: target remote {at}")
        )
    else:
        machine = Machine(facts, program)
    profiler = Profiler(program) if profile else None
    try:
        with machine.observe(profiler) if profiler else nullcontext():
            if call is None:
                result = _run_from_reset(machine, send, budget, show_output=not as_json)
            else:
                result = asdict(machine.call(call, budget=budget))
    except Disconnected:
        output.progress("GDB ended the run")
        return

    functions = profiler.functions if profiler else []
    if as_json:
        conditions = {"origin": "simulated", "chip": facts.chip.name, "timing_model": TIMING_MODEL}
        rows = {"profile": [function._asdict() for function in functions]} if profile else {}
        rows |= {"trace": [step._asdict() for step in steps]} if trace else {}
        output.print_json(result | conditions | rows)
        return
    if call is None:
        output.say(str(result["stopped"]))
    else:
        output.say(f"{call} returned r0 = {result['r0']} ({result['r0']:#010x})")
    stack = "" if call is None else f", {result['stack_bytes']:,} bytes of stack"
    output.say(
        f"{result['cycles']:,} cycles, {result['instructions']:,} instructions{stack}; "
        f"simulated on an {facts.chip.name}"
    )
    if profile:
        output.print_table(
            "Simulated cycles by function",
            ["function", ">calls", ">own", ">with callees"],
            ([name, *(f"{figure:,}" for figure in figures)] for name, *figures in functions),
        )


def _collector(steps: list["Step"]) -> Callable[["Step"], None]:
    def collect(step: "Step") -> None:
        if len(steps) == _MOST_JSON_STEPS:
            raise InputError(f"--json holds {len(steps):,} steps of a trace; leave it out for more")
        steps.append(step)

    return collect


def _printer(program: "Program") -> Callable[["Step"], None]:
    place = cache(lambda pc: "".join(map(_shown, str(program.locate(pc)))))
    heading = [f"{'start':>10} {'cycles':>6}  {'address':10}  {'instruction':32}  place"]

    def show(step: "Step") -> None:
        start, cycles, pc, instruction = step
        if heading:
            output.stream(heading.pop())
        output.stream(f"{start:10} {cycles:6}  {pc:#010x}  {instruction:32}  {place(pc)}")

    return show


def _board_facts(chip: str | None, board: str | None, bench: Path | None) -> BoardFacts:
    if board is not None and chip is None:
        from hopelab.hil.bench import Bench

        if facts := Bench.load(bench).board(board).facts:
            return facts
        raise InputError(f'board "{board}" is no microcontroller, so it has no chip to emulate')
    if chip is None or board is not None:
        raise InputError(f"give either --chip ({', '.join(CHIPS)}) or --board")
    if not (found := CHIPS.get(chip.strip().lower())):
        raise InputError(f'there is no chip "{chip}"; the chips are {", ".join(CHIPS)}')
    return bare_board(found)


def _serve(machine: "Machine", as_json: bool) -> NoReturn:
    import json

    from hopelab.emulator.terminal import serve_on_pty

    def announce(path: str) -> None:
        print(json.dumps({"port": path, "origin": "simulated"}) if as_json else path, flush=True)

    try:
        serve_on_pty(machine, announce, lambda why: output.progress(f"the chip stopped: {why}"))
    except KeyboardInterrupt:
        raise typer.Exit from None


def _run_from_reset(
    machine: "Machine", send: Path | None, budget: int, *, show_output: bool
) -> dict[str, object]:
    from hopelab.emulator import Halted
    from hopelab.emulator.program import read_limited

    machine.uart_write(read_limited(send) if send else b"")
    try:
        machine.run(budget)
        stopped = "the firmware waits for input on its UART"
    except Halted as halt:
        stopped = str(halt)
    finally:
        sent = machine.uart_read()
        text = "".join(_shown(character) for character in sent.decode(errors="backslashreplace"))
        if show_output and text:  # also before a fault's message, which it may explain
            output.say(text.removesuffix("\n"))
    return {
        "r0": machine.register("r0"),
        "cycles": machine.cycles,
        "instructions": machine.instructions,
        "stopped": stopped,
        "uart": text,
        "uart_hex": sent.hex(),
    }


def _shown(character: str) -> str:
    """Control characters are spelt out, so that firmware cannot drive the terminal."""
    if character.isprintable() or character in "\n\t":
        return character
    return "" if character == "\r" else ascii(character)[1:-1]
