"""The results that a page draws on: those of one run, or the newest of each check."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from hopelab.results import queries, standing
from hopelab.results.queries import CheckSummary
from hopelab.results.records import Result
from hopelab.results.storage.schema import results
from hopelab.results.store import NotFound, Store
from hopelab.results.views.run import judged


@dataclass(frozen=True)
class Shelf:
    store: Store
    checks: list[CheckSummary]  # numbered by their place here; one that regressed has failed
    places: dict[int, queries.Place]  # where each is stored
    run_id: str | None = None  # if it is the shelf of one run

    @classmethod
    def of_run(cls, store: Store, run_id: str) -> Self:
        run = store.info(run_id)
        checks = judged(queries.checks(store, run_id), run.comparison)
        places = {c.position: queries.Place(run_id, c.position, run.bench) for c in checks}
        return cls(store, checks, places, run_id)

    @classmethod
    def of_newest(cls, store: Store, *kinds: str, beside: Sequence[str] = ()) -> Self:
        return cls._of(store, queries.newest(store, *kinds, beside=beside))

    @classmethod
    def of_standing(cls, store: Store, *kinds: str) -> Self:
        """The newest, but an open failure keeps its place: a later pass may have tried less."""
        failed = {
            queries.Place(each.run.id, each.check.position, each.run.bench): each.check
            for each in standing.open_failures(store)
            if each.check and each.check.kind in ("problem", *kinds)
        }
        taken = {(at.bench, check.key) for at, check in failed.items()}
        newest = {
            at: check
            for at, check in queries.newest(store, *kinds)
            if check.status == "failed" or (at.bench, check.key) not in taken
        }
        return cls._of(store, list((newest | failed).items()))

    @classmethod
    def _of(cls, store: Store, found: list[tuple[queries.Place, CheckSummary]]) -> Self:
        checks = [check.model_copy(update={"position": n}) for n, (_, check) in enumerate(found)]
        return cls(store, checks, {n: place for n, (place, _) in enumerate(found)})

    @property
    def links(self) -> dict[int, str]:
        return {n: f"/runs/{at.run}/results/{at.position}" for n, at in self.places.items()}

    @property
    def benches(self) -> list[str]:
        return list(dict.fromkeys(place.bench for place in self.places.values()))

    def of_kind(self, *kinds: str) -> list[CheckSummary]:
        return [check for check in self.checks if check.kind in kinds]

    def place(self, number: int) -> queries.Place:
        if number not in self.places:
            raise NotFound(f"there is no result {number}")
        return self.places[number]

    def load(self, checks: Iterable[CheckSummary]) -> dict[int, Result]:
        numbers: dict[str, dict[int, int]] = defaultdict(dict)
        for check in checks:
            place = self.places[check.position]
            numbers[place.run][place.position] = check.position
        return {
            own[position]: result
            for run_id, own in numbers.items()
            for position, result in self.store.results(run_id, results.c.position.in_(own)).items()
        }
