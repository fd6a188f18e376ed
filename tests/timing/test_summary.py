"""The summary of a run says what a pass does not cover."""

from support.cli import hopelab
from support.sample_schemes import kem_folder


def test_a_run_that_passes_shows_what_it_did_not_check():
    top = "__attribute__((noipa)) void never(void) { sink = 3; }"  # smaller than what the lab adds
    folder = kem_folder(top, decaps="if (table[0]) never();")
    text = hopelab("run", "--check", "ct", "--board", "m4", "--scheme", folder).stdout
    unreached, accepted = text.split("did not reach")[1].split("Findings that marks accept")
    assert "bytes in crypto_kem_enc, crypto_kem_dec, never, and" in unreached
    assert "sample: residue in" in accepted
    assert "nothing is wiped" in accepted
