"""Ring-LWE encryption with the seven parameter sets of Schrammel's thesis, each as CPA and CCA."""

from hopelab.chips import CORES, PLATFORMS
from hopelab.schemes.kinds import ENCRYPTION
from hopelab.schemes.ring_lwe.encryption import KEYPAIR_COIN_BYTES
from hopelab.schemes.ring_lwe.model import RingLwe
from hopelab.schemes.ring_lwe.parameters import PARAMETER_SETS, Parameters
from hopelab.schemes.ring_lwe.trivium import SEED_BYTES
from hopelab.schemes.scheme import Implementation, KeyLayout, Scheme

COPROCESSOR = "asic"  # the platform of hardware/, and its board

# These two differ only in their Keccak.
_OPT = Implementation("opt", tuple(CORES), ("{core}/hash/keccak*.S",))
_REF = Implementation(
    "ref", PLATFORMS, ("common/ref/hash/keccak.c",), (("KERNELS_REF", "1"),), is_tuned=False
)
_RTL = Implementation("rtl", (COPROCESSOR,), makes_keys=False)
_FILES = ("encryption.c", "polynomial.c", "sampling.c", "trivium.c")


def scheme_with(name: str, p: Parameters, *, cca: bool) -> Scheme:
    poly, message = p.poly_bytes, p.message_bytes
    macros = p._asdict() | {"cca": int(cca)}
    return Scheme(
        name,
        ENCRYPTION,
        sizes={
            "pk": 2 * poly,
            "sk": 3 * poly if cca else poly,
            "ct": 2 * poly + (2 * message if cca else 0),
            "message": message,
        },
        coin_bytes={"keypair": KEYPAIR_COIN_BYTES, "encrypt": message if cca else SEED_BYTES},
        implementations=(_OPT, _REF, _RTL),
        cca=cca,
        for_study_only=True,
        may_refuse=True,
        alignment=4,
        model=RingLwe(p, cca=cca),
        key_layout=KeyLayout((range(poly, 3 * poly),) * cca, (range(poly),)),
        public_coins=0,
        public_samplers=("sample_uniform",),
        declassifies=True,
        files=tuple(f"ring_lwe/{file}" for file in _FILES),
        common_files=("chacha20.c", "secret.c", "sponge.c"),
        defines=tuple((f"RLWE_{macro.upper()}", str(value)) for macro, value in macros.items()),
        # All fourteen are one source. These two have both transforms, and the least and most q.
        is_representative=(p, cca) in ((PARAMETER_SETS["p1"], True), (PARAMETER_SETS["p4"], False)),
    )


SCHEMES = tuple(
    scheme_with(f"rlwe-{name}-{security}", p, cca=security == "cca")
    for name, p in PARAMETER_SETS.items()
    for security in ("cpa", "cca")
)
