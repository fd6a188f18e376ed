"""Memory accesses and the calling convention."""

from collections.abc import Iterator

from hopelab.results.records import Memory, MemoryFinding
from hopelab.results.views import blocks as b
from hopelab.results.views.shared import FINDINGS_NAMED, FINDINGS_SHOWN, backtrace, where
from hopelab.results.wording import count, few


def _outcome(result: Memory) -> Iterator[str]:
    yield from few(map(_sentence, result.findings), FINDINGS_NAMED)
    yield from dict.fromkeys(finding.advice for finding in result.findings if finding.advice)
    if result.status == "passed" and result.method == "bus":
        yield f"the lock holds: two secret keys look the same in {count(result.calls, 'transfer')}"
    elif result.status == "passed":
        how = "under the sanitiser" if result.method == "sanitiser" else "with guard bytes only"
        odd = ", odd addresses included" if result.alignment == 1 else ""
        yield f"no fault in {count(result.calls, 'call')} {how}{odd}"
        yield from few((f"note: {_sentence(note)}" for note in result.notes), FINDINGS_NAMED)
    if (result.alignment or 1) > 1:
        yield f"its marks say alignment = {result.alignment}, so its buffers had that"


def _sentence(finding: MemoryFinding) -> str:
    if finding.kind == "key":
        return f"{finding.label} {finding.detail} [{finding.case}]"
    through = f", through {finding.through}" if finding.through else ""
    return f"{finding.operation} {finding.detail}: in {finding.label}{through} [{finding.case}]"


def _evidence(result: Memory) -> Iterator[b.Block]:
    events = [
        b.Event(status, (f"{f.kind} in", *where(f)), [b.Paragraph(_sentence(f)), *backtrace(f)])
        for status, findings in (("failed", result.findings), ("note", result.notes))
        for f in findings
    ]
    if events:
        yield b.Section("Findings", [b.Events(events, FINDINGS_SHOWN)])


MEMORY = b.View("Memory", _outcome, _evidence, findings=lambda result: result.findings)
