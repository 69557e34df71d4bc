import re
import subprocess
import sys

import numpy as np
import pytest

import qoverfit as qo
from qoverfit.report import render, spell
from qoverfit.report.backtest import terminal as backtest_terminal
from qoverfit.report.landscape import plane, profiles
from qoverfit.report.study import layout_of
from qoverfit.report.summary import terminal
from tests.report.documents import AWKWARD_NAMES, Page, pdf_pages
from tests.report.studies import KINDS, prices, results, study

BARE = re.compile(r"\b(nan|NaN|inf|None|NaT)\b|<NA>|np\.")


def words(kind):
    return Page(render.html(layout_of(study(kind)))).words


@pytest.mark.parametrize("kind", KINDS)
def test_every_output_gives_the_verdict_and_no_bare_nan(kind, tmp_path):
    each = study(kind)
    each.report(tmp_path / "a.pdf")
    pages = pdf_pages(tmp_path / "a.pdf")
    sentence = each.verdict.sentence.replace("-", "")
    for text in (pages[0], words(kind), str(each), Page(each._repr_html_()).words):
        assert sentence in " ".join(re.sub("[-−]", "", text).split())
        assert not BARE.search(text)
    assert not BARE.search(" ".join(pages))


def test_page_one_answers_the_question(tmp_path):
    edge = study("edge")
    edge.report(tmp_path / "a.pdf")
    first, *rest = pdf_pages(tmp_path / "a.pdf")
    verdict, (low, high) = edge.verdict, edge.verdict.expected_range
    figures = [verdict.backtest_sharpe, verdict.expected_sharpe, low, high]
    for text in (
        *(f"{figure:.2f}".replace("-", "−") for figure in figures),
        "fast={fast}, slow={slow}".format(**edge.best),
        verdict.next_step,
        verdict.reasons[0],
        "Growth of 1",
        "Out of sample",
        "kept no ledger",
    ):
        assert text in first
    assert edge.markets[0].fingerprint in " ".join(rest)
    assert edge.command in " ".join(rest)


def test_headings_are_computed_from_the_study():
    edge, text = study("edge"), words("edge")
    gained = (edge.returns.add(1).resample("MS").prod() > 1 + 1e-12).sum()
    assert f"The winner made money in {gained} of 24 months" in text
    assert f"to {edge.split.out_of_sample.sharpe:.2f} out of sample" in text
    assert f"on the other half {100 * edge.pbo.probability:.0f}% of the time" in text
    assert "could not run" not in text


def test_a_check_that_could_not_run_says_why():
    assert "No trial ever traded." in words("no trades")
    assert "No trial traded enough to be tested." in words("few trades")
    assert "1 never traded" in words("few trades")
    assert study("undated audit").skipped["stress"] in words("undated audit")


def test_trials_chosen_elsewhere_are_not_passed_off_as_out_of_sample():
    for text in (words("undated audit"), str(study("undated audit"))):
        assert "1 of 200 trials" in text
        assert "were chosen from more" in text
    assert "all out of sample" not in words("undated audit").split("Contents")[0]


def test_a_bad_tick_and_a_second_opinion_are_shown():
    kind = "one parameter, bad tick"
    message = study(kind).findings[0][1].message
    assert "The prices hold 1 likely split or bad tick." in words(kind)
    assert message in words(kind)
    assert message in " ".join(str(study(kind)).split())
    assert "run again on 2 copies" in words(kind)
    assert "Second opinion" in str(study(kind))


def test_symbols_and_values_stay_text_in_a_whole_report(tmp_path):
    awkward = study("awkward basket")
    awkward.report(tmp_path / "a.pdf")
    printed = "".join(pdf_pages(tmp_path / "a.pdf")).replace(" ", "")
    page = Page(render.html(layout_of(awkward)))
    assert page.tags.count("script") == 1
    assert "img" not in page.tags
    for name in AWKWARD_NAMES:
        assert name in page.texts
        assert name.replace(" ", "") in printed


def test_earlier_tries_are_on_page_one(tmp_path):
    ledger = qo.Ledger(tmp_path / "tries.sqlite")
    for slow in (20, 40):
        last = qo.analyze(prices(), "sma_cross", {"fast": [3, 5], "slow": [slow]}, ledger=ledger)
    assert last.history.tries == 2
    assert " ".join(last.history.sentences) in Page(last._repr_html_()).words


def test_a_heat_map_cell_is_the_mean_of_its_trials():
    awkward = study("awkward basket")
    table = awkward.table.join(awkward.selection.trials, how="inner")
    grid = plane(awkward)
    for shown in (grid, *profiles(awkward)):
        means = table.groupby(shown.names)["out_of_sample_sharpe"].mean()
        expected = means.unstack().T if len(shown.names) == 2 else [means]
        np.testing.assert_allclose(shown.cells["out_of_sample_sharpe"], expected)
    chosen = awkward.source.settings(awkward.split.trial)
    marked = [values[at] for values, at in zip(grid.values, grid.pick, strict=True)]
    assert marked == [str(chosen[name]) for name in grid.names]


@pytest.mark.parametrize("kind", KINDS)
def test_the_summary_is_one_screen_that_ends_with_its_meaning(kind):
    lines = terminal(study(kind), 100).splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 100
    assert " ".join(" ".join(lines).split()).endswith(study(kind).verdict.next_step)
    "\n".join(lines).encode("cp1252")  # what Windows redirects to


def test_the_summary_draws_nothing_and_computes_no_lesser_statistic():
    script = (
        "import sys, qoverfit as qo; study = qo.analyze('nasdaq', 'sma_cross'); str(study);"
        "assert not {'matplotlib', 'typst', 'sklearn'} & set(sys.modules);"
        "assert not {'pbo', 'snooping', 'ranges', 'stress', 'stability'} & set(vars(study))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("long", [True, False])
def test_a_report_does_not_grow_with_bars_or_trials(long, tmp_path):
    if long:
        large = qo.analyze(prices(60_000, freq="min"), "sma_cross", {"fast": [3], "slow": [9, 20]})
    else:
        large = qo.audit(results(4_000, bars=130))
    for name in ("a.pdf", "a.html"):
        large.report(tmp_path / name)
        assert (tmp_path / name).stat().st_size < 600_000


def test_a_bad_path_is_refused_before_the_search(cli):
    assert "a.docx" in cli("analyze missing.csv --report a.docx", status=2)


def test_a_backtest_shows_its_figures_beside_the_markets_and_its_last_trades():
    run = qo.backtest(prices(), "sma_cross", {"fast": 3, "slow": 10})
    text = backtest_terminal(run)
    assert re.search(rf"Sharpe +{run.metrics.sharpe:.2f} +{run.buy_and_hold.sharpe:.2f}", text)
    assert spell.date(run.trades["entry_time"].iloc[-1]) in text
    assert "5 bp cost a fill" in text
    assert f"The last 12 of {len(run.trades)} trades" in text


def test_a_backtest_with_no_trades_says_why_figures_are_missing():
    text = backtest_terminal(qo.backtest(prices(), "dip", {"drop": 0.9, "lookback": 2, "hold": 2}))
    assert "It never traded" in text
    assert not BARE.search(text)
