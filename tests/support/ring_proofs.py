"""Proofs that the Thumb-2 transforms, products and packing are right for every input.

The committed instructions run on ranges, which fails if any could overflow or round wrongly.
Otherwise each output is a fixed polynomial in the inputs mod q. For the transforms it is linear,
and compared with the model on a whole basis; for the products, at random points.
`forms` is `m3_ring` or `m4_ring`.
"""

import re
from functools import cache

import numpy as np

from hopelab.schemes.newhope.ring import Q, intt, ntt
from hopelab.schemes.transform import bit_reversal
from support.bounds import unknowns
from support.interpreter import require
from support.m4_bounds import Bits
from support.m4_ring import PACKED, PLAIN, UNIFORM

OUT, A, S, E = (0x2000_0000 + 0x1000 * i for i in range(4))


@cache
def basis(n):
    """Row i is entry i at zero and at each unit vector."""
    return np.eye(n, n + 1, 1, dtype=np.int64)


@cache
def images(transform, n):
    return np.array([transform(point) for point in basis(n).T]).T


def put(machine, address, residues, limits):
    """Fill memory with unknowns, packed if that is their form."""
    entries = unknowns(residues, limits)
    if limits is PACKED:
        bits = [(entry, bit) for entry in entries for bit in range(14)]
        words = {address + i // 8: Bits(tuple(bits[i : i + 32])) for i in range(0, len(bits), 32)}
        machine.words |= words
    else:
        machine.write(address, entries)


def packed(machine, address, n):
    bits = [bit for i in range(0, n * 14 // 8, 4) for bit in machine.words[address + i].bits]
    fields = (tuple(bits[14 * i : 14 * i + 14]) + (None,) * 18 for i in range(n))
    return [Bits(field).integer() for field in fields]


def conclude(entries, residues, limits):
    for position, (entry, residue) in enumerate(zip(entries, residues, strict=True)):
        entry.within(*(limits(position) if callable(limits) else limits))
        require(np.array_equal(entry.residue, residue % Q), f"entry {position} is wrong mod q")


def points(count, n):
    return np.random.default_rng(0).integers(0, Q, (count, n, 32))


def prove_ntt(forms, source, n, limits=PLAIN):
    machine = forms.Interpreter(source, n)
    put(machine, OUT, basis(n), limits)
    machine.call("ring_ntt", OUT)
    conclude(machine.read(OUT, n), images(ntt, n), forms.TRANSFORMED)


def prove_inverse(forms, source, n):
    machine = forms.Interpreter(source, n)
    put(machine, OUT, basis(n) * forms.PRODUCT_SCALE % Q, forms.PRODUCT)
    machine.call("ring_inverse_ntt", OUT)
    expected = images(intt, n)[bit_reversal(n)]
    conclude(machine.read(OUT, n), expected, lambda at: forms.coefficient_range(at, noise=0))


def prove_pack(forms, source, n):
    machine, (s,) = forms.Interpreter(source, n), points(1, n)
    put(machine, S, s, forms.TRANSFORMED)
    machine.call("ring_pack", OUT, S)
    conclude(packed(machine, OUT, n), s, (0, Q - 1))


def prove_mul_add_pack(forms, source, n, limits=None):
    limits = limits or forms.TRANSFORMED
    for name, form in [("ring_mul_add_pack", limits), ("ring_mul_packed_add_pack", PACKED)]:
        machine, (a, s, e) = forms.Interpreter(source, n), points(3, n)
        put(machine, A, a, UNIFORM)
        put(machine, S, s, form)
        put(machine, E, e, limits)
        machine.call(name, OUT, A, S, E, n)
        conclude(packed(machine, OUT, n), a * s + e, (0, Q - 1))


def prove_products(forms, source, n):
    machine, (a, s, p) = forms.Interpreter(source, n), points(3, n)
    put(machine, A, a, PACKED)
    put(machine, S, s, PACKED)
    put(machine, OUT, p, forms.TRANSFORMED)
    machine.call("ring_mul_packed", OUT, A)
    conclude(machine.read(OUT, n), p * a * forms.PRODUCT_SCALE, forms.PRODUCT)
    machine.call("ring_mul_packed_pair", OUT, A, S)
    conclude(machine.read(OUT, n), a * s * forms.PRODUCT_SCALE, forms.PRODUCT)


PROOFS = [prove_ntt, prove_inverse, prove_pack, prove_mul_add_pack, prove_products]


def nudge_last_twiddle(source, amount):
    """Change the last word of the outer table for n = 512."""
    found = re.search(r"0x\w+(?=\n    .size ring_outer_twiddles)", source)
    return source[: found.start()] + hex(int(found[0], 16) + amount) + source[found.end() :]
