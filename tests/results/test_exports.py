import csv
import io
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from hopelab.errors import InputError
from hopelab.results.compare import compare
from hopelab.results.export import junit, markdown, pqm4_csv
from hopelab.results.records import Comparison, Source, TimingTest
from hopelab.results.snapshot import RunSnapshot
from support import records as make

HOSTILE = '=cmd|<img src=x>[a](//b) *x*, "y"\n# z\x1b'


def junit_totals(run):
    root = ElementTree.fromstring(junit.render(run))
    return tuple(int(root.get(name)) for name in ("failures", "errors", "skipped"))


@pytest.mark.parametrize(
    ("results", "fields", "totals"),
    [
        ([make.kat(), make.tvla()], {"comparison": Comparison(verdict="no-regression")}, (0, 0, 0)),
        ([make.kat()], {}, (0, 0, 1)),
        ([make.kat()], {"comparison": Comparison(verdict="regression")}, (1, 0, 0)),
        ([make.kat()], {"status": "interrupted"}, (0, 1, 1)),
        ([], {}, (0, 1, 1)),
        ([make.kat(status="failed", message=HOSTILE), make.problem()], {}, (1, 1, 1)),
    ],
)
def test_junit_is_green_only_if_the_run_is(results, fields, totals):
    assert junit_totals(make.run(*results, **fields)) == totals


def test_csv_has_pqm4s_sections_and_columns():
    kem = make.benchmark(operations=["keypair", "encaps", "decaps"], data_bytes=4, bss_bytes=8)
    signer = make.benchmark(make.subject(scheme="signer"), operations=["sign"])
    run = make.run(kem, signer, make.benchmark(make.subject("host", "ref")))
    rows = list(csv.reader(io.StringIO(pqm4_csv.render(run))))
    assert {len(row) for row in rows} == {11}
    assert [row[0].split()[0] for row in rows[::7]] == ["Speed", "Memory", "Hashing", "Size"]
    assert rows[2][:3] == ["Scheme", "Implementation", "Key Generation [cycles] (mean)"]
    assert rows[3][:2] == ["newhope (16 executions)", "opt on m4 (simulated)"]
    assert rows[3][2:] == ["250000", "249990", "250010"] * 3
    assert (rows[5][5], rows[6][2], rows[6][5]) == ("Sign [cycles] (mean)", "", "250000")
    assert rows[10][2:5] == ["2400"] * 3
    assert rows[17][2:5] == ["48.0"] * 3
    assert rows[24][2:6] == ["19996", "4", "8", "20008"]


def test_csv_keeps_names_as_text_and_refuses_a_run_without_benchmarks():
    run = make.run(make.benchmark(make.subject(scheme=HOSTILE, impl="@SUM(1)")))
    row = list(csv.reader(io.StringIO(pqm4_csv.render(run))))[3]
    assert row[0].startswith(f"'{HOSTILE[:-1]}\ufffd")
    assert row[1].startswith("'@SUM(1)")
    with pytest.raises(InputError, match="no benchmark"):
        pqm4_csv.render(make.run(make.kat()))


def test_markdown_has_the_same_structure_whatever_the_names():
    def tags(name):
        on = make.subject(scheme=name)
        run = make.run(make.benchmark(on), make.kat(on, "failed", message=name), bench=name)
        tokens = MarkdownIt("commonmark").enable("table").parse(markdown.render(run))
        return [part.type for token in tokens for part in token.children or [token]]

    assert tags(HOSTILE) == tags("plain")


def test_markdown_gives_the_verdict_the_origin_and_the_command():
    text = markdown.render(make.run(make.benchmark(), make.ct(findings=[make.finding()])))
    assert text.startswith("# hopelab nightly: Failed")
    assert "| image | origin | keypair | stack | code |" in text
    assert "| m4 newhope opt | simulated | 250,000 | 2,400 | 20,000 |" in text
    assert "regressions were not checked" in text
    assert "branch in ring_pack" in text
    assert "    hopelab ct --board m4" in text


def test_markdown_and_junit_name_the_commit_of_each_folder():
    folder = make.subject(scheme="kem").model_copy(update={"source": Source(commit="a" * 40)})
    run = make.run(make.kat(folder), make.kat())
    assert "kem at commit aaaaaaaaaaaa; firmware at commit c0ffee00" in markdown.render(run)
    assert f'name="commit of kem" value="{"a" * 40}"' in junit.render(run)


def test_a_leak_that_regressed_is_not_shown_as_expected():
    comparison = compare(
        *(RunSnapshot.of(make.run(make.tvla(leaks=leaks))) for leaks in ({}, {"rec": 9}))
    )
    text = markdown.render(make.run(make.tvla(leaks={"rec": 9}), comparison=comparison))
    assert "| simulated | failed | leaks" in text


def test_csv_calls_a_real_boards_hashing_share_simulated():
    text = pqm4_csv.render(make.run(make.benchmark(make.subject(origin="measured"))))
    speed, memory, hashing, size = (
        row[1] for row in csv.reader(io.StringIO(text)) if row[0].startswith("newhope")
    )
    assert (hashing, {speed, memory, size}) == ("opt on m4 (simulated)", {"opt on m4 (measured)"})


def test_an_exchange_with_a_virtual_peer_is_not_just_measured():
    run = make.run(make.interop(make.subject(origin="measured")))
    assert "passed (measured and simulated)" in junit.render(run)


def test_a_timing_test_that_did_not_run_does_not_read_as_clean():
    skipped = TimingTest(
        subject=make.subject(), operation="keypair", status="not-measured", samples=0, reproduce=""
    )
    assert "no difference" not in markdown.render(make.run(skipped))
