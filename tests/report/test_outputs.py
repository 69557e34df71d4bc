import csv
import io
import os
import re
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qoverfit import InputError
from qoverfit.report import check_destination, console, render, write
from qoverfit.report.export import to_csv, write_csv
from qoverfit.report.layout import lay_out
from qoverfit.report.model import Chart, Document, Section, Table, Text
from tests.report.documents import AWKWARD_NAMES, Page, document, pdf_pages


def page_of(report):
    return Page(render.html(lay_out(report)))


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_name_stays_text_in_every_output(name, tmp_path):
    page, plain = page_of(document(name)), page_of(document())
    assert page.tags == plain.tags
    assert page.texts.count(name) == plain.texts.count("plain")

    write(document(name), tmp_path / "a.pdf")
    text = "".join(pdf_pages(tmp_path / "a.pdf"))
    assert text.replace(" ", "").count(name.replace(" ", "")) >= 20
    assert console.render(document(name)).count(name) == console.render(document()).count("plain")


def test_characters_that_no_format_can_hold_are_replaced(tmp_path):
    report = document("a\x00b\x1b[31m\udcff\uffff 日本")
    write(report, tmp_path / "a.pdf", tmp_path / "a.html")
    for text in ((tmp_path / "a.html").read_text("utf-8"), console.render(report)):
        assert "a\ufffdb\ufffd[31m\ufffd\ufffd 日本" in text
        assert not re.search("[\x00\x1b]", text)


def test_each_chart_is_drawn_once_for_both_formats_and_never_for_a_terminal(tmp_path):
    chart = next(block for block in document().sections[0].blocks if isinstance(block, Chart))
    calls = []
    counted = Chart(lambda: calls.append(1) or chart.draw(), "")
    report = Document("t", "", [Section("a", "b", [counted])])
    console.render(report)
    write(report, tmp_path / "a.pdf", tmp_path / "a.html")
    assert calls == [1]


def test_ids_stay_unique_when_a_chart_appears_twice():
    ids = page_of(Document("t", "", document().sections * 2)).ids
    assert len(ids) == len(set(ids)) > 2


def test_the_same_document_gives_the_same_bytes(tmp_path):
    for suffix in ("pdf", "html"):
        first, second = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
        write(document(), first)
        write(document(), second)
        assert first.read_bytes() == second.read_bytes()


def test_no_row_of_a_long_table_is_cut_by_a_page_break(tmp_path):
    rows = [[f"start{n}x " + "word " * 70 + f"end{n}x", str(n)] for n in range(60)]
    table = Table(["Heading", "Number"], rows)
    write(Document("t", "", [Section("a", "b", [table])]), tmp_path / "a.pdf")
    pages = pdf_pages(tmp_path / "a.pdf")
    assert len(pages) > 2
    for page in pages:
        assert "Heading" in page
        assert re.findall(r"start(\d+)x", page) == re.findall(r"end(\d+)x", page) != []


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.docx.*\.pdf or \.html"):
        check_destination(tmp_path / "a.docx")


@pytest.mark.parametrize("path", ["folder.pdf", "file/a.pdf", "x" * 300 + ".pdf"])
def test_an_unwritable_path_is_refused(path, tmp_path):
    (tmp_path / "folder.pdf").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        check_destination(tmp_path / path)


def test_folders_are_made_by_writing_and_not_by_checking(tmp_path):
    path = tmp_path / "new" / "deeper" / "a.HTML"
    check_destination(path)
    assert not list(tmp_path.iterdir())
    write(Document("t", "", []), path)
    assert list(path.parent.iterdir()) == [path]


def test_checking_a_path_loads_nothing_heavy(tmp_path):
    script = (
        "import sys; from qoverfit.report import check_destination; check_destination('a.pdf');"
        "sys.exit(bool({'matplotlib', 'typst', 'jinja2', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_a_full_disk_leaves_the_earlier_report_whole(tmp_path, monkeypatch):
    path = tmp_path / "a.html"
    path.write_text("earlier")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write(Document("t", "", []), path)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs file modes and links")
def test_rewriting_keeps_a_report_private_and_a_link_a_link(tmp_path):
    path, link = tmp_path / "a.html", tmp_path / "latest.html"
    path.touch(0o600)
    link.symlink_to(path)
    write(Document("t", "", []), link)
    assert link.is_symlink()
    assert path.stat().st_size > 0
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_terminal_table_lines_up_words_left_and_figures_right():
    table = Table(["Name", "Sharpe"], [["日本", "−0.5"], ["b\nc", "12.25"]], marked=[1])
    assert console.render([table, Text("one two")]).splitlines() == [
        "  Name  Sharpe",
        "  日本    -0.5",
        "> b c    12.25",
        "",
        "one two",
    ]


def test_csv_keeps_numbers_and_disarms_formulas(tmp_path):
    frame = pd.DataFrame(
        {"=name": ["=1+1", " @SUM(A1)", "-0.5", "24h", None], "x": [-0.1 - 0.2, 1, 2, 3, 4]},
        index=pd.Index(["+a", "b", "c", "d", "e"], name="trial"),
    )
    write_csv(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "trial,'=name,x",
        "'+a,'=1+1,-0.30000000000000004",
        "b,' @SUM(A1),1.0",
        "c,-0.5,2.0",
        "d,24h,3.0",
        "e,,4.0",
    ]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text('=+-@ \t\r\n",a', min_size=1), st.sampled_from([object, "string", "category"]))
def test_no_csv_cell_starts_a_formula(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text], dtype=dtype), "x": 1})
    heading, row = csv.reader(io.StringIO(to_csv(frame)))
    assert not {heading[0].strip()[:1], row[0].strip()[:1]} & set("=+-@")
