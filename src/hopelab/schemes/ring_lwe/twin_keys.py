"""Secret keys that differ throughout, yet that chosen ciphertexts cannot tell apart."""

from dataclasses import dataclass
from random import Random
from typing import Self

import numpy as np

from hopelab.schemes.ring_lwe.encryption import KEYPAIR_COIN_BYTES
from hopelab.schemes.ring_lwe.model import RingLwe
from hopelab.schemes.ring_lwe.parameters import Parameters
from hopelab.schemes.ring_lwe.ring import bits, from_words, ntt, to_words
from hopelab.schemes.ring_lwe.trivium import SEED_BYTES


@dataclass(frozen=True)
class TwinKeys:
    pk: bytes  # with CCA, each of the three secret keys ends in it
    sk: bytes
    message: bytes
    coins: bytes
    ct: bytes  # its c1 has no zero, so a key can undo any change of c2
    alike: bytes  # another key that decrypts `ct` to the message
    opposite: bytes  # `sk` with its bits inverted, as far as the words stay below q
    rejected: bytes  # under any key. With CCA, only `sk` gets as far as comparing c1.

    @classmethod
    def draw(cls, p: Parameters, random: Random, *, cca: bool) -> Self:
        model = RingLwe(p, cca=cca)
        while True:
            pk, sk = model.keypair(random.randbytes(KEYPAIR_COIN_BYTES))
            message = random.randbytes(p.message_bytes)
            coins = random.randbytes(p.message_bytes if cca else SEED_BYTES)
            ct = model.encrypt(pk, message, coins)
            assert ct
            key, rest = from_words(sk[: p.poly_bytes]), sk[p.poly_bytes :]
            c1, c2 = from_words(ct[: 2 * p.poly_bytes]).reshape(2, p.n)
            if not c1.all():
                continue
            # This adds 0 or 1 to each coefficient of c1 * key + c2, which decoding rounds away.
            slack = ntt(p, bits(random.randbytes(p.message_bytes)))
            alike = to_words((key + slack * [pow(int(c), -1, p.q) for c in c1]) % p.q) + rest
            if model.decrypt(sk, ct) == model.decrypt(alike, ct) == message:
                break
        ones = 2 ** p.q.bit_length() - 1
        opposite = to_words(np.where(key ^ ones < p.q, key ^ ones, key ^ ones >> 1)) + rest
        if cca:
            one = np.arange(p.n) == random.randrange(p.n)
            rejected = to_words(np.hstack([c1 + one, c2 - key * one]) % p.q)
        else:
            rejected = b"\xff\xff"
        return cls(pk, sk, message, coins, ct, alike, opposite, rejected + ct[len(rejected) :])
