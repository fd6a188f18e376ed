"""What reports say of a coprocessor, alone and beside firmware."""

from hopelab.results import records as r
from hopelab.results import views
from hopelab.results.export import markdown, text
from support import records as make


def on(board, **fields):
    return make.subject(board, scheme="rlwe-p1-cca").model_copy(update=fields)


def test_each_board_has_its_own_row_of_passes():
    results = [make.kat(on(board)) for board in ("m0", "m4")]
    shown = text.plain(views.summaries(dict(enumerate(results))))
    assert "m0 rlwe-p1-cca" in shown and "m4 rlwe-p1-cca" in shown


def test_markdown_has_the_figures_of_the_thesis():
    run = make.run(make.coprocessor_benchmark()).model_copy(update={"suite": "quick"})
    shown = markdown.render(run)
    assert "### Beside the published figures" in shown and "Schrammel" in shown


def test_firmware_does_not_take_the_commit_of_the_rtl_beside_it():
    source = r.Source(commit="c" * 40)
    rtl = make.kat(on("m0", linked=("my-rtl/rlwe_pkg.sv",), source=source))
    assert r.folder_sources([rtl]) == {"rlwe-p1-cca": source}
    assert r.folder_sources([rtl, make.kat(on("m4", linked=("ntt.S",)))]) == {}
