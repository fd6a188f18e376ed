"""The commands that run checks. Each hands its options to the API, and renders what comes back."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from hopelab.cli import bisection, output
from hopelab.cli.options import JsonOption
from hopelab.cli.request_options import Options, options_of
from hopelab.results.common_options import data_folder

if TYPE_CHECKING:
    from hopelab.results.records import Run


@options_of("RunRequest")
def run(options: Options, as_json: JsonOption = False) -> None:
    """Build, flash and check every board, and store the run.

    \b
    Example: hopelab run --suite nightly --require measured
    """
    from hopelab import api
    from hopelab.cli.summary import report

    not_uploaded = None
    with bisection.skipping_errors(options):
        try:
            finished = api.run(**options)
        except api.NotUploaded as failure:
            finished, not_uploaded = failure.run, failure
        report(finished, as_json)
    lost = output.explain(not_uploaded) if not_uploaded else 0
    bisection.exit_with(finished.exit_status or lost, finished.results, options)


@options_of("KatRequest")
def kat(options: Options, as_json: JsonOption = False) -> None:
    """Check known answers on every board, with ref and opt.

    \b
    A file's scheme is told by its sizes, unless --scheme names it.
    Example: hopelab kat PQCkemKAT_3680.rsp --board m4
    """
    from hopelab import api

    _report_and_exit(api.kat, options, as_json)


@options_of("InteropRequest")
def interop(options: Options, as_json: JsonOption = False) -> None:
    """Exchange keys, or signatures, between every ordered pair of boards.

    \b
    Every third round uses the boards' own randomness.
    Example: hopelab interop --rounds 100 --impl ref --impl opt
    """
    from hopelab import api

    _report_and_exit(api.interop, options, as_json)


@options_of("BenchmarkRequest")
def benchmark(options: Options, as_json: JsonOption = False) -> None:
    """Count cycles, stack and code size, beside the published figures.

    \b
    The inputs are a fixed set, whatever --seed says.
    Example: hopelab benchmark --board m4 --scheme newhope1024cca
    """
    from hopelab import api

    _report_and_exit(api.benchmark, options, as_json)


@options_of("CtRequest")
def ct(options: Options, as_json: JsonOption = False) -> None:
    """Check constant time: track secrets under gcc and clang at five levels, and test the timing.

    \b
    Example: hopelab ct --scheme newhope512cca
    After editing a kernel: hopelab ct --board m4 --compiler gcc -O2
    """
    from hopelab import api
    from hopelab.cli.findings import report_findings

    with bisection.skipping_errors(options):
        report_findings(finished := api.ct(**options), as_json)
    bisection.exit_with(finished.exit_status, finished.results, options)


@options_of("TvlaRequest")
def tvla(options: Options, as_json: JsonOption = False) -> None:
    """Capture power traces and test them for leakage (TVLA), or test stored ones.

    \b
    Exit status: 0 none detected, 1 a leak, 3 inconclusive or invalid.
    Example: hopelab tvla --board m4 --operation decaps --traces 2000
    Example: hopelab tvla --harness gadget.toml
    Example: hopelab tvla --from aes.cwp --classes bit:plaintext:0:0
    """
    from hopelab import api
    from hopelab.cli.leakage import report_leakage

    with bisection.skipping_errors(options):
        report = api.tvla(**options)
        report_leakage(report, data_folder(options.get("data")), as_json)
    bisection.exit_with(report.exit_status, report.problems, options)


def _report_and_exit(job: Callable[..., "Run"], options: Options, as_json: bool) -> NoReturn:
    from hopelab.cli.summary import report

    with bisection.skipping_errors(options):
        report(finished := job(**options), as_json, details=True)
    bisection.exit_with(finished.exit_status, finished.results, options)
