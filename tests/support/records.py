"""Small made-up results, for tests of what stores, compares and shows them."""

from datetime import UTC, datetime, timedelta

import numpy as np

from hopelab.results import records as r

NOW = datetime.now(UTC).replace(microsecond=0)
PROFILE = {"ring_ntt": 30_000, "keccak_f1600": 120_000, "noise_binomial16": 100_000}
CONTROLS = (
    r.Control(name="known leak", should_leak=True, leaked=True, max_t=40),
    r.Control(name="equal classes", should_leak=False, leaked=False, max_t=3),
)


def subject(board="m4", impl="opt", scheme="newhope", **conditions):
    usual = {"origin": "simulated", "core": board[:2], "clock_hz": 24_000_000, "wait_states": 0}
    if board == "host":
        usual = {"origin": "host"}
    facts = usual | {"board": board, "compiler": "gcc 12.2"} | conditions
    return r.Subject(scheme=scheme, impl=impl, conditions=r.Conditions(**facts))


def _common(kind, on, status, fields):
    on = on or subject()
    command = f"hopelab {kind} --board {on.conditions.board} --scheme {on.scheme}"
    return {"subject": on, "status": status, "reproduce": command} | fields


def problem(on=None, status="bench-failure", stage="flash", **fields):
    fields = {"message": "no answer"} | fields
    return r.Problem(stage=stage, **_common("run", on, status, fields))


def kat(on=None, status="passed", **fields):
    return r.KnownAnswers(cases=8, **_common("kat", on, status, fields))


def interop(on=None, peer=None, mismatch=None, **fields):
    status, mismatches = ("failed", [mismatch]) if mismatch else ("passed", [])
    fields |= {"peer": peer or subject("m0"), "rounds": 3, "mismatches": mismatches}
    return r.Interop(judge="model", **_common("interop", on, status, fields))


def benchmark(on=None, profile=PROFILE, stack=2_400, worst=0, operations=("keypair",), **fields):
    total = sum(profile.values())
    costs = [
        r.OperationCost(
            operation=operation,
            cycles=r.Spread(min=int(total) - 10, mean=total, max=int(total) + 10 + worst),
            stack_bytes=stack,
            hashing_cycles=profile.get("keccak_f1600"),
            profile=[r.FunctionCost(function=name, own_cycles=n) for name, n in profile.items()],
        )
        for operation in operations
    ]
    usual = {"seed_set": "1", "executions": 16, "code_bytes": 20_000, "operations": costs}
    return r.Benchmark(**_common("benchmark", on, "passed", usual | fields))


def coprocessor_benchmark(trivium=2_500):
    """Its area is 5,000 gate equivalents more than Trivium's."""
    on = subject("asic", "rtl", "rlwe-p1-cpa", core="asic", wait_states=None)
    modules = {"rlwe_trivium": trivium, "rlwe_ring": 5_000}
    area = r.Area(flow="Yosys 0.23", modules=modules, longest_path_ns=8.6)
    steps, operations = {"step 1, DECODE": 3_000}, ("encrypt", "decrypt")
    return benchmark(on, steps, None, operations=operations, code_bytes=None, area=area)


def finding(function="ring_pack", line=40, **fields):
    place = {"function": function, "file": "common/pack.c", "line": line, "instruction": "bne.n"}
    return r.Finding(kind="branch", call_chain=[r.Place(function="kem_decaps")], **place | fields)


def ct(on=None, findings=(), **fields):
    status = "failed" if any(each.accepted is None for each in findings) else "passed"
    fields |= {"findings": findings, "operations": ["decaps"]}
    return r.ConstantTime(**_common("ct", on, status, fields))


def curve(samples=20_000, peaks=None):
    """Noise, with `peaks` (sample: t). The first half is in ring_unpack, the rest in ring_ntt."""
    t = np.random.default_rng(1).normal(size=samples)
    for sample, height in (peaks or {}).items():
        t[sample] = height
    pcs = np.arange(samples) % 50 + np.where(np.arange(samples) < samples // 2, 1000, 2000)

    def locate(pc):
        function = "ring_unpack" if pc < 2000 else "ring_ntt"
        text = f"ldr r0, [r1, #{pc % 50}]"
        return r.Place(function=function, file="ring.S", line=pc, address=pc, instruction=text)

    return r.Curve.of(t, pcs, locate)


def tvla(on=None, leaks=None, controls=CONTROLS, **fields):
    leaks = {"ring_unpack": 60.0} if leaks is None else leaks
    verdict = fields.pop("verdict", "leak" if leaks else "none-detected")
    ranked = [
        r.Leak(function=name, max_t=t, leaking_samples=9, peak_sample=7_000)
        for name, t in leaks.items()
    ]
    usual = {
        "operation": "decaps",
        "verdict": verdict,
        "traces": 5_000,
        "samples": 20_000,
        "max_t": max(leaks.values(), default=4.0),
        "sidak_threshold": 5.0,
        "leaking_samples": 9 * len(leaks),
        "traces_to_detect": 100 if leaks else None,
        "functions": ranked,
        "progress": [r.Progress(traces=n, max_t=n**0.5) for n in (100, 1_000, 5_000)],
        "controls": controls,
        "seed": 1,
    }
    status = r.tvla_status(verdict, controls, claims_no_leak=False)
    return r.Tvla(**_common("tvla", on, status, usual | fields))


def good_results():
    return [kat(), interop(), benchmark(), ct(), tvla(curve=curve(peaks={7_000: 60}))]


def run(*results, nights_ago=0, comparison=None, **fields):
    started = NOW - timedelta(days=nights_ago, minutes=20)
    usual = {
        "suite": "nightly",
        "bench": "bench-a",
        "status": r.overall((result.status for result in results), comparison),
        "started": started,
        "finished": started + timedelta(minutes=12),
        "source": r.Source(commit=f"{0xC0FFEE00 + nights_ago:x}" * 5, title=f"Night {nights_ago}"),
    }
    return r.Run(results=results, comparison=comparison, **usual | fields)
