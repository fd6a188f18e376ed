"""JUnit XML. Only a pass, or a leak that a suite expects, is a plain test case."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hopelab.results import views
from hopelab.results.export.text import plain
from hopelab.results.records import UNFINISHED, Comparison, Result, Run, folder_sources
from hopelab.results.views.changes import changes, gate_sentence
from hopelab.results.views.run import headline_of
from hopelab.results.views.shared import origins

_ELEMENTS = {
    "failed": "failure",
    "bench-failure": "error",
    "inconclusive": "error",
    "not-measured": "skipped",
    "regression": "failure",
    "incomplete": "error",
    "no-baseline": "skipped",
}


def render(run: Run) -> str:
    root = Element("testsuites", name=f"hopelab {run.suite}")
    suite = SubElement(root, "testsuite", name=run.suite, hostname=run.bench)
    suite.set("timestamp", run.started.strftime("%Y-%m-%dT%H:%M:%S"))
    properties = SubElement(suite, "properties")
    facts = {"run": run.id, "commit": run.source.commit or "", "dirty": str(run.source.dirty)}
    facts |= {"step of a bisection": "True"} if run.bisecting else {}
    for scheme, source in folder_sources(run.results).items():
        facts |= {f"commit of {scheme}": source.commit or "", f"dirty {scheme}": str(source.dirty)}
    for name, value in facts.items():
        SubElement(properties, "property", name=name, value=value)
    leak_fails = headline_of(run).tone == "expected-leak"  # as `hopelab tvla` exits 1
    for result in run.results:
        _add_result(suite, result, run.comparison, leak_fails=leak_fails)
    _add_gate(suite, run)
    # Without this, an interrupted or empty run would hold nothing but passes.
    unfinished = run.status in (*UNFINISHED, "inconclusive")
    _add_case(suite, "run", "reached a verdict", "error" if unfinished else None, run.status)
    for element in (root, suite):
        element.set("tests", str(len(suite.findall("testcase"))))
        for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(total, str(len(suite.findall(f"testcase/{tag}"))))
        element.set("time", f"{sum(result.seconds for result in run.results):.3f}")
    indent(root)
    text = tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _add_result(
    suite: Element, result: Result, comparison: Comparison | None, *, leak_fails: bool
) -> None:
    text = f"{result.status} ({origins(result).text}): {views.outcome(result)}"
    counts_as = "failed" if leak_fails and result.status == "expected-leak" else result.status
    tag = _ELEMENTS.get(counts_as)
    if tag:
        text += f"\nreproduce: {result.reproduce}"
    if tag != "failure" and comparison and (worse := comparison.regressions_of(result.key)):
        lines = [f"regression ({origins(result).text}): {change.summary}" for change in worse]
        tag, text = "failure", "\n".join((*lines, f"reproduce: {worse[0].reproduce}"))
    _add_case(suite, result.kind, result.key, tag, text).set("time", f"{result.seconds:.3f}")


def _add_gate(suite: Element, run: Run) -> None:
    verdict = run.comparison.verdict if run.comparison else "no-baseline"
    text = gate_sentence(run.comparison)
    if run.comparison and run.comparison.changes:
        text += f"\n{plain(changes(run.comparison, grouped=False))}"
    _add_case(suite, "run", "against the baseline", _ELEMENTS.get(verdict), text)


def _add_case(suite: Element, group: str, name: str, tag: str | None, text: str) -> Element:
    case = SubElement(suite, "testcase", classname=f"hopelab.{group}", name=name)
    detail = SubElement(case, tag or "system-out")
    detail.text = text
    if tag:
        detail.set("message", text.partition("\n")[0])
    return case
