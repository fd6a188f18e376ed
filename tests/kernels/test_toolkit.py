"""The generators' toolkit: every allocator, other rings, and a Cortex-M4 without an FPU."""

import random
import re
from functools import partial

import numpy as np
import pytest

from hopelab.firmware.generators import FIRMWARE, ring
from hopelab.firmware.generators.ring.m0.coefficients import scale
from hopelab.firmware.generators.ring.m0.inverse import coefficient_offset
from hopelab.firmware.generators.toolkit import (
    CORTEX_M0,
    CORTEX_M3,
    CORTEX_M4,
    CORTEX_M4_NO_FPU,
    Assembly,
    Ring,
    StackFrame,
    Thumb1Block,
    Thumb2Block,
)
from hopelab.firmware.generators.toolkit.allocators import (
    belady,
    graph_colouring,
    linear_scan,
    min_cost_flow,
    straight_line,
)
from hopelab.firmware.generators.toolkit.encoding import encode, size
from hopelab.firmware.generators.toolkit.layout import lay_out
from hopelab.schemes.newhope.ring import pack
from hopelab.schemes.transform import bit_reversal
from support.kernels import Buffer, Kernels, link


def build(folder, target, texts, *options, n=1024):
    """The assembler refuses any FPU instruction for a target that has no FPU."""
    paths = [folder / f"{number}.S" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text if target.fpu_registers else f".fpu softvfp\n{text}")
    core = "m4" if target.thumb2 else "m0"
    return Kernels(core, link(core, [*options, *paths], n=n))


def random_program(target, count):
    """Return a block that mixes `count` words, whose address is at sp, and their values."""
    rng, block = random.Random(count), Thumb2Block() if target.thumb2 else Thumb1Block()
    before = [rng.getrandbits(32) for _ in range(count)]
    p, after = block.invariant("ldr", "sp", 0), before.copy()
    words = [block.load("ldr", p, 4 * i) for i in range(count)]
    add, xor = partial(block, "add"), partial(block, "eor")
    if not target.thumb2:
        add, xor = block.add, partial(block.bitwise, "eors")
    for _ in range(100):
        (a, b, c), k = rng.sample(range(count), 3), rng.getrandbits(rng.choice([8, 32]))
        words[a] = add(xor(words[b], words[a]), xor(block.constant(k), words[c]))
        after[a] = ((after[b] ^ after[a]) + (k ^ after[c])) % 2**32
    for i, word in enumerate(words):
        block.store("str", word, p, 4 * i)
    return block, before, after


@pytest.mark.parametrize(
    ("allocator", "target", "count", "spills_to"),
    [
        (belady, CORTEX_M0, 9, set()),
        (min_cost_flow, CORTEX_M0, 9, set()),
        (min_cost_flow, CORTEX_M0, 24, {"stack"}),
        (linear_scan, CORTEX_M4, 9, set()),
        (graph_colouring, CORTEX_M4, 9, set()),
        (graph_colouring, CORTEX_M4, 24, {"fpu"}),
        (graph_colouring, CORTEX_M4, 64, {"fpu", "stack"}),
        (graph_colouring, CORTEX_M4_NO_FPU, 24, {"stack"}),
        (graph_colouring, CORTEX_M3, 24, {"stack"}),
        (straight_line, CORTEX_M4, 24, {"stack"}),
        (straight_line, CORTEX_M4, 64, {"stack"}),
    ],
)
def test_allocated_code_computes_what_it_says(tmp_path, allocator, target, count, spills_to):
    block, before, after = random_program(target, count)
    frame, asm = StackFrame(target, local_bytes=4), Assembly(target, "Test code.")
    (lines,) = allocator.allocate([block], frame)
    with asm.function("run"):
        body = lines if target.thumb2 else lay_out("run", lines)[0]
        asm(*frame.around(["str r0, [sp]", *body]))
    memory = Buffer(np.array(before, np.uint32))
    result = build(tmp_path, target, [asm.text()]).call("run", memory)
    assert list(memory.array(np.uint32)) == after
    assert any(line.startswith("strd") for line in lines) == target.slow_stores
    used = {"stack": frame.spill_bytes, "fpu": frame.fpu_spills}
    assert {place for place in used if used[place]} == spills_to
    assert frame.fifth_argument == f"[sp, #{result.stack_bytes}]"


@pytest.mark.parametrize(("allocator", "target"), [(belady, CORTEX_M0), (linear_scan, CORTEX_M4)])
def test_an_allocator_that_cannot_spill_says_so(allocator, target):
    with pytest.raises(ValueError, match="out of registers"):
        allocator.allocate([random_program(target, 24)[0]], StackFrame(target))


def test_an_allocator_refuses_an_instruction_that_it_would_get_wrong():
    block = Thumb1Block()
    block.load_next(block.constant("table"), 2)
    with pytest.raises(ValueError, match="no ldm"):
        min_cost_flow.allocate([block], StackFrame(CORTEX_M0))
    with pytest.raises(ValueError, match="in place"):
        graph_colouring.allocate([block], StackFrame(CORTEX_M4))


def test_encoded_code_has_the_size_that_the_toolkit_counts(tmp_path):
    """Alignment and the fit in the flash cache rest on that count."""
    names = "adds adcs ands asrs bics cmn eors lsls movs mvns orrs rev rors sxth tst uxtb"
    code = [f"{name} r0, r1" for name in names.split()]
    code += ["ldrsh r0, [r1, r2]", "stm r0!, {r1, r2}"]
    lines = encode([*code, "add r0, r1, r2", "ldr r0, [r1, #4]", "str r0, [r1, #4]"])
    asm = Assembly(CORTEX_M4, "Test code.")
    asm("start:", *lines, f".if . - start != {size(lines)}", ".error", ".endif")
    build(tmp_path, CORTEX_M4, [asm.text()])


def test_the_manuals_example(tmp_path, capsys):
    page = (FIRMWARE.parent / "docs/kernels/toolkit.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    words = Buffer(np.array([3, 4, 0], np.uint32))
    build(tmp_path, CORTEX_M0, [capsys.readouterr().out]).call("add_pair", words)
    assert list(words.array(np.uint32)) == [3, 4, 7]


@pytest.mark.parametrize(
    ("target", "r"),
    [
        (CORTEX_M0, Ring(12289, 512, gamma=49)),
        (CORTEX_M4, Ring(7681, 256, gamma=62)),
        (CORTEX_M4, Ring(10753, 256, gamma=10)),
        (CORTEX_M4, Ring(11777, 256, gamma=24)),
        (CORTEX_M4_NO_FPU, Ring(7681, 256, gamma=62)),
        (CORTEX_M3, Ring(7681, 256, gamma=62)),
        (CORTEX_M3, Ring(11777, 256, gamma=24)),
    ],
)
def test_the_ring_kernels_multiply_in_another_ring(tmp_path, target, r):
    q, n = r.q, r.n
    kernels = build(tmp_path, target, list(ring.sources(target, [r]).values()), n=n)
    rng, order = np.random.default_rng(q), bit_reversal(n)
    a, b = rng.integers(-q // 2, q // 2, (2, n))
    x, y = (Buffer(p[order].astype(np.int16)) for p in (a, b))
    wire = Buffer(n * 14 // 8)
    kernels.call("ring_ntt", x)
    kernels.call("ring_ntt", y)
    powers = np.array([pow(r.gamma, e, q) for e in range(2 * n)])
    transformed = powers[np.outer(2 * np.arange(n) + 1, np.arange(n)) % (2 * n)] @ b % q
    kernels.call("ring_pack", wire, y)
    assert wire.data == pack(transformed)

    uniform, out = rng.integers(0, 2**16, n), Buffer(len(wire.data))
    words = Buffer(uniform.astype(np.uint16))
    kept = uniform[uniform < 2**16 // q * q]
    assert kernels.call("ring_reject", words, words, n).r0 == len(kept) < n
    kernels.call("ring_mul_add_pack", out, words, y, y, 128)
    assert out.data.startswith(pack((kept[:128] + 1) * transformed[:128] % q))

    kernels.call("ring_mul_packed", x, wire)
    kernels.call("ring_inverse_ntt", x)
    if target.thumb2:
        found = x.array(np.int16)[order]
    else:
        halves = x.array(np.uint16)[[coefficient_offset(n, j) // 2 for j in range(n)]]
        found = (halves * q >> 16) * pow(scale(r), -1, q)
    full = np.append(np.convolve(a, b), 0)
    assert np.array_equal(found % q, (full[:n] - full[n:]) % q)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Ring(7681, 256, gamma=63), "gamma^n must be -1"),
        (lambda: ring.sources(CORTEX_M0, [Ring(7681, 256, gamma=62)]), "n in (512, 1024)"),
        (lambda: ring.sources(CORTEX_M4, [Ring(13313, 512, gamma=7)]), "at most 12289"),
    ],
)
def test_a_ring_that_the_kernels_cannot_serve_is_refused(make, reason):
    with pytest.raises(ValueError, match=re.escape(reason)):
        make()
