import json
import random
from dataclasses import replace
from functools import partial
from random import Random

import pytest

from hopelab.errors import InputError
from hopelab.firmware.toolchain import MATRIX
from hopelab.hil.bench import Bench
from hopelab.hil.checks import pairs
from hopelab.hil.checks.tamper.changes import spread
from hopelab.hil.lab import Lab
from hopelab.hil.plan import SUITES, Plan
from hopelab.hil.secrets.class_rules import make_classes, rules_for
from hopelab.hil.suites import run_plan
from hopelab.hil.vectors import files
from hopelab.hil.vectors.identify import scheme_of
from hopelab.schemes import BUILT_IN, ring_lwe
from hopelab.schemes.ring_lwe.parameters import PARAMETER_SETS
from support.cli import hopelab, hopelab_json
from support.encryption import checked, not_passed
from support.libraries import CT, PK, SK, SS, bare_m4
from support.shared import shared_file

ALL = [scheme.name for scheme in ring_lwe.SCHEMES]


def all_but_in_ci(*names):
    return [pytest.param(name, marks=[] if name in names else pytest.mark.full) for name in ALL]


def vectors(name):
    return shared_file(f"vectors/ring-lwe/{name}.jsonl")


@pytest.mark.parametrize("name", all_but_in_ci("rlwe-p1-cca", "rlwe-p4-cpa"))
def test_the_outside_vectors(name):
    found = hopelab_json("kat", vectors(name), "--board", "host", "--board", "m4")["results"]
    assert [(r["subject"]["scheme"], r["status"], r["cases"]) for r in found] == [
        (name, "passed", 3)
    ] * 3


def test_schemes_of_the_same_sizes_are_told_apart():
    for name in ALL:
        assert scheme_of(files.read_cases(vectors(name)), "the file", None).name == name
    with pytest.raises(InputError, match="is for rlwe-p2-cpa, not rlwe-p6-cpa"):
        scheme_of(files.read_cases(vectors("rlwe-p2-cpa")), "the file", BUILT_IN["rlwe-p6-cpa"])


@pytest.mark.parametrize("name", all_but_in_ci("rlwe-p1-cpa", "rlwe-p1-cca", "rlwe-p4-cpa"))
def test_the_built_in_answers_and_exchanges(name):
    found = checked(name, ["kat", "interop"], ["host", "m4"])
    assert not_passed(found) == []
    assert all(result.rejections >= 15 for result in found if result.kind == "kat")


@pytest.mark.parametrize("name", all_but_in_ci("rlwe-p1-cca"))
def test_the_other_checks(name):
    checks = ["randomness", "memory", "benchmark", "ct", "timing", "tvla"]
    found = checked(name, checks, ["m4"])
    assert not_passed(found) == []
    assert {result.kind for result in found} == set(checks)


@pytest.mark.full
@pytest.mark.parametrize("board", ["m0-16k", "m3", "m4"])
@pytest.mark.parametrize("name", ["rlwe-p1-cca", "rlwe-p3-cca", "rlwe-p4-cpa"])
def test_every_compiler_and_level_is_clean(name, board):
    assert not_passed(checked(name, ["ct"], [board], toolchains=MATRIX)) == []


@pytest.mark.full
@pytest.mark.parametrize("name", ["rlwe-p1-cca", "rlwe-p4-cca"])
def test_every_byte_of_a_ciphertext_is_compared(name):
    (result,) = checked(name, ["tamper"])
    assert (result.status, result.parts[0].covered) == ("passed", BUILT_IN[name].sizes["ct"])


@pytest.mark.full
def test_the_largest_scheme_runs_in_16_kb():
    assert not_passed(checked("rlwe-p4-cca", ["kat", "ct"], ["m0-16k"])) == []


def test_the_message_is_one_of_the_secrets_of_encryption():
    scheme = BUILT_IN["rlwe-p1-cca"]
    with Bench.default().open("host", scheme) as target:
        made = partial(make_classes, target, seed=1)
        fixed, again, other = made("encrypt", "fixed-random").inputs(range(3), [0, 0, 1])
        assert fixed == again
        assert [name for name in fixed if fixed[name] != other[name]] == ["coins", "message"]
        opened = {
            rule: [
                scheme.model.decrypt(each["sk"], each["ct"])
                for each in made("decrypt", rule).inputs(range(4), [0, 0, 1, 1])
            ]
            for rule in rules_for(scheme, "decrypt")
        }
    assert opened["fixed-random"] == opened["bhasin"] == [None] * 4
    assert [message is None for message in opened["valid-invalid"]] == [False, False, True, True]
    assert len({*opened["fixed-message"]} - {None}) == 3


@pytest.mark.parametrize("cca", [False, True])
def test_a_failed_decryption_is_right_if_the_model_fails_alike(cca, monkeypatch):
    """With this much noise, one message in some twenty fails."""
    monkeypatch.setattr(pairs, "_OWN_RANDOMNESS_EVERY", 1)  # never, so that the seed decides all
    scheme = ring_lwe.scheme_with("noisy", PARAMETER_SETS["p7"]._replace(k=47), cca=cca)
    (result,) = checked(scheme, ["interop"], ["host"], rounds=30)
    assert result.status == "passed"
    assert "did not decrypt, in the model either" in result.message

    rng, runs = random.Random(1), []
    with Bench.default().open("host", scheme) as target:

        def run(operation, inputs):
            coins = rng.randbytes(scheme.coin_bytes.get(operation, 0)) or None
            runs.append(operation)
            return target.run(operation, coins, **inputs).outputs

        messages = {scheme.exchange(run, message=b"\0")["message"] for _ in range(40)}
    assert len(messages) > 1
    assert (runs.count("encrypt") > 40) == cca


def test_calls_that_encrypt_decrypt_and_reject(tmp_path):
    call = partial(hopelab, "call", "--board", "m4", "--scheme", "rlwe-p1-cca", "--operation")
    call("keypair", "-o", tmp_path / "keys")
    keys, message = f"@{tmp_path / 'keys'}", "c5" * 32
    ct = json.loads(call("encrypt", "--pk", keys, "--message", message, "--json").stdout)["ct"]
    assert message not in call("decrypt", "--sk", keys, "--ct", ct, "-o", tmp_path / "m").stdout
    assert f"message = {message}" in (tmp_path / "m").read_text()
    rejected = call("decrypt", "--sk", keys, "--ct", ct[:-8] + "0" * 8, status=1)
    assert f"message = {'00' * 32}" in rejected.stdout


def test_a_file_can_ask_for_a_rejection(tmp_path):
    inputs = {"sk": "00" * 512, "ct": "ff" * 1024}
    case = {"operation": "decrypt", "input": inputs, "output": {"message": "00" * 32}}
    for extra, status in (({}, 1), ({"valid": False}, 0), ({"valid": "no"}, 2)):
        (tmp_path / "cases").write_text(json.dumps(case | extra))
        hopelab("kat", tmp_path / "cases", "--board", "host", status=status)


def test_the_csv_has_a_section_for_encryption(tmp_path):
    hopelab("benchmark", "--scheme", "rlwe-p1-cpa", "--board", "m4", "--impl", "opt", "--seeds", 1)
    hopelab("export", "-o", tmp_path / "run.csv")
    rows = (tmp_path / "run.csv").read_text().splitlines()
    heading, row = rows[rows.index("Encryption Schemes" + "," * 10) + 1 :][:2]
    assert "Decrypt [cycles] (mean)" in heading
    assert row.startswith("rlwe-p1-cpa (1 executions),opt on m4 (simulated),")


@pytest.mark.parametrize("name", ["rlwe-p1-cpa", "rlwe-p1-cca"])
def test_a_library_works_and_leaves_nothing_if_randomness_fails(name):
    scheme, message, opened = BUILT_IN[name], bytes(range(32)), SS + 32
    machine, fail_draw = bare_m4(scheme)

    def call(operation, *buffers):
        return machine.call(f"{name.replace('-', '_')}_{operation}", *buffers).r0

    machine.write(SS, message)
    assert not (call("keypair", PK, SK) or call("encrypt", CT, SS, PK))
    assert (call("decrypt", opened, CT, SK), machine.read(opened, 32)) == (0, message)
    fail_draw(1)
    assert call("encrypt", CT, SS, PK)
    fail_draw(1)
    assert call("keypair", PK, SK)
    for buffer, address in {"pk": PK, "sk": SK, "ct": CT}.items():
        assert not any(machine.read(address, scheme.sizes[buffer]))


def test_the_nightly_suite_runs_all_and_goes_deep_on_two_or_on_any_that_is_named():
    plan = Plan(SUITES["nightly"])
    assert set(ring_lwe.SCHEMES) < set(plan.all_schemes)
    deep = [scheme.name for scheme in ring_lwe.SCHEMES if plan.of(scheme).suite.thorough]
    assert deep == ["rlwe-p1-cca", "rlwe-p4-cpa"]
    named = BUILT_IN["rlwe-p2-cpa"]
    assert Plan(SUITES["nightly"], schemes=[named]).of(named).suite == SUITES["nightly"]
    suites = [plan.of(BUILT_IN[name]).suite for name in ("newhope", "rlwe-p1-cca", "rlwe-p2-cpa")]
    assert [(s.rounds, s.host_samples) for s in suites] == [(50, 2_000), (12, None), (3, None)]


def test_a_night_tampers_with_a_spread_that_the_seed_moves_and_with_all_if_it_is_named():
    scheme, night = BUILT_IN["rlwe-p1-cca"], SUITES["nightly"]
    covered = []
    for plan in (Plan(replace(night, schemes=(scheme.name,))), Plan(night, schemes=[scheme])):
        with Lab(Bench.default(), seed=1) as lab:
            (result,) = run_plan(lab, replace(plan, checks=["tamper"], boards=["host"]))
        covered += [(result.status, result.parts[0].covered)]
    assert covered[0][0] == "passed" and 500 < covered[0][1] < 1088
    assert covered[1] == ("passed", 1088)
    assert set(spread(1088, Random(1))[:500]) != set(spread(1088, Random(2))[:500])
