"""NewHope as Alkim, Ducas, Pöppelmann and Schwabe gave it at USENIX Security 2016."""

from collections.abc import Callable, Iterable
from hashlib import sha3_256

import numpy as np

from hopelab.schemes.model import Tap, Tapped
from hopelab.schemes.newhope.audit import bias_complaint
from hopelab.schemes.newhope.family import NewHope
from hopelab.schemes.newhope.reconciliation import help_rec, rec
from hopelab.schemes.newhope.ring import Q, intt, ntt, pack, unpack
from hopelab.schemes.newhope.sampling import chacha20, noise16, parse
from hopelab.schemes.transform import Poly


class Usenix(NewHope):
    noise_width = 16
    # Two polynomials go to the NTT whole, and the third is added RING_NOISE_CHUNK at a time.
    noise_taps = (Tap("ring_ntt", "r0", 2048),) * 2 + (Tap("ring_add_noise", "r1", 128),) * 16

    def uniform(self, seed: bytes) -> Poly:
        return parse(seed, self.n)

    def keypair(self, coins: bytes) -> tuple[bytes, bytes]:
        seed, z = sha3_256(coins[:32]).digest(), coins[32:]
        s = ntt(noise16(z, 0))
        b = (self.uniform(seed) * s + ntt(noise16(z, 1))) % Q
        return pack(b) + seed, pack(s)

    def encaps(self, pk: bytes, coins: bytes) -> tuple[bytes, bytes]:
        return self.encaps_with(
            pk, *(noise16(coins, nonce) for nonce in range(3)), dither_key=coins
        )

    def encaps_with(self, pk: bytes, *noise: Poly, dither_key: bytes) -> tuple[bytes, bytes]:
        """`noise` is the secret, the error of u and the error of v."""
        b, seed = unpack(pk[:-32]), pk[-32:]
        t = ntt(noise[0])
        u = (self.uniform(seed) * t + ntt(noise[1])) % Q
        v = intt(b * t) + noise[2]
        hints = help_rec(v, chacha20(dither_key, bytes(7) + b"\x03", 32))
        return pack(u) + pack(hints, 2), sha3_256(rec(v, hints)).digest()

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        v = intt(unpack(sk) * unpack(ct[: self.packed_bytes]))
        return sha3_256(self.key_bits(v, ct[self.packed_bytes :])).digest()

    def key_bits(self, v: Poly, rest_of_ct: bytes) -> bytes:
        return rec(v, unpack(rest_of_ct, 2))

    def chip_noise_complaint(self, pk: bytes, runs: Iterable[Tapped]) -> str | None:
        """The model must make the same bytes from the noise, which shows that it was used."""
        audit, samples = self.new_audit(), []
        for coins, tapped, outputs in runs:
            if len(tapped) != 3 * 2 * self.n:
                return "encapsulation does not use three whole polynomials of noise"
            noise = np.frombuffer(tapped, "<i2").astype(np.int64).reshape(3, self.n)
            if complaint := audit.complaint(noise.ravel()):
                return f"in encapsulation, {complaint}"
            if (outputs["ct"], outputs["ss"]) != self.encaps_with(pk, *noise, dither_key=coins):
                return "encapsulation gives other bytes than the model does with the same noise"
            samples.append(noise)
        names = ("secret", "first error", "second error")
        for name, noise in zip(names, np.array(samples).swapaxes(0, 1), strict=True):
            if complaint := bias_complaint(noise, self.noise_width):
                return f"in encapsulation's {name}, {complaint}"
        return None

    def building_blocks(self, cycles: Callable[..., float]) -> dict[str, tuple[float, str]]:
        return super().building_blocks(cycles) | {
            "helprec": (cycles("encaps", "ring_help_rec", "chacha20_block"), ""),
            "rec": (cycles("decaps", "ring_rec"), ""),
        }
