"""Gathers the rows of the Schemes page."""

from collections import defaultdict

from hopelab.results import standing
from hopelab.results.queries import CheckSummary
from hopelab.results.records import Benchmark, Check
from hopelab.results.store import Store
from hopelab.results.views import choice, image_verdicts
from hopelab.server.shelf import Shelf


def shelf_of(store: Store) -> Shelf:
    return Shelf.of_newest(store, "benchmark", beside=image_verdicts.KINDS)


def boards(shelf: Shelf) -> list[str]:
    """Those with a benchmark, or with an image that was left out, as when it does not fit."""
    timed = {check.board for check in shelf.of_kind("benchmark") if check.origin != "host"}
    unfit = {c.board for c in shelf.checks if (c.stage, c.status) == ("build", "not-measured")}
    return sorted(timed | unfit)


def on_boards(shelf: Shelf, chosen: list[str]) -> list[choice.Candidate]:
    def is_wanted(check: CheckSummary) -> bool:
        if check.status == "passed":
            return check.board in chosen and check.kind not in image_verdicts.PASSES_UNSAID
        return True  # an exchange that failed on another board may have its peer here

    by_image: dict[tuple[str, str], dict[int, Check]] = defaultdict(dict)
    for at, result in sorted(shelf.load(filter(is_wanted, shelf.checks)).items()):
        for image in result.subjects:
            if image.conditions.board in chosen:
                by_image[shelf.place(at).bench, image.label][at] = result
    failures, has_many_benches = standing.open_failures(shelf.store), len(shelf.benches) > 1
    ours, theirs = list[choice.Candidate](), dict[str, choice.Candidate]()
    for (bench, _), results in by_image.items():
        failing = [each for each in failures if each.run.bench == bench]
        ours += choice.ours(results, failing, bench if has_many_benches else "")
        timed = (each for each in results.values() if isinstance(each, Benchmark))
        theirs |= {row.label: row for each in timed for row in choice.theirs(each)}
    return sorted([*ours, *theirs.values()], key=lambda candidate: candidate.label)
