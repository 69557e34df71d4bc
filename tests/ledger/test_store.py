"""Nothing is lost: each way for a write to go wrong, made to happen."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

import qoverfit as qo
from tests.ledger.writer import add, add_to

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "research.sqlite"
    add(qo.Ledger(path), "first")
    return path


def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "tests.ledger.writer", *map(str, arguments)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes)


def notes(path):
    return [run.note for run in qo.Ledger(path).runs()]


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def assert_refused_untouched(path, message):
    before = path.read_bytes()
    with pytest.raises(qo.InputError, match=message):
        add(qo.Ledger(path))
    assert path.read_bytes() == before


def test_reading_makes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ledger = qo.Ledger()
    assert ledger.path == tmp_path / "qoverfit.sqlite"
    assert ledger.table.empty
    assert ledger.to_dict()["runs"] == []
    assert not list(tmp_path.iterdir())


def test_text_and_sketches_come_back_as_they_went_in(path):
    note = "'); DROP TABLE runs; -- 日本語\n\0"
    add(qo.Ledger(path), note)
    with qo.Ledger(path).reading() as book:
        run = book.runs()[1]
        values = book.sketches(run)["unseen"].values
    assert (run.number, run.note, run.result.best) == (2, note, {"fast": 3})
    np.testing.assert_array_equal(values, np.random.default_rng(0).standard_normal((1, 10)))


def test_two_processes_that_create_and_write_at_once_keep_every_run(tmp_path):
    path = tmp_path / "shared.sqlite"
    writers = [start("many", path, name) for name in "ab"]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 2
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [writer.communicate()[1] for writer in writers] == ["", ""]
    assert sorted(notes(path)) == sorted(f"{name} {n}" for name in "ab" for n in range(40))


def test_a_process_killed_in_a_write_leaves_the_ledger_whole(path):
    before = path.read_bytes()
    with start("half", path) as writer:
        assert writer.stdout.readline() == "writing\n"
        assert path.stat().st_size > len(before)
        writer.kill()
    assert notes(path) == ["first"]
    assert path.read_bytes() == before
    add(qo.Ledger(path), "next")
    assert notes(path) == ["first", "next"]


def test_an_interrupted_write_adds_nothing(path):
    def interrupted():
        with qo.Ledger(path).writing() as book:
            add_to(book)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert notes(path) == ["first"]


@posix_only
def test_a_write_with_no_room_is_refused(path):
    before = path.read_bytes()
    assert "disk may be full" in start("cramped", path).communicate()[1]
    assert notes(path) == ["first"]
    assert path.read_bytes() == before


def test_a_database_that_cannot_grow_is_called_full(path):
    def overfill():
        with qo.Ledger(path).writing() as book:
            book._database.execute("PRAGMA max_page_count = 1")
            add_to(book, cells=100_000)

    with pytest.raises(qo.InputError, match="the disk is full"):
        overfill()
    assert notes(path) == ["first"]


@contextmanager
def bound_by_permissions():
    """Permissions do not stop root, which is who a container's tests often run as."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@posix_only
@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_a_read_only_ledger_is_read_and_refuses_work(folder_mode, file_mode):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "research.sqlite")
        add(qo.Ledger(path), "first")
        before = path.read_bytes()
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        with bound_by_permissions():
            assert notes(path) == ["first"]
            with pytest.raises(qo.InputError, match=r"read-only.*--no-ledger"):
                qo.Ledger(path).check()
        assert path.read_bytes() == before


@posix_only
def test_a_new_ledger_in_a_read_only_folder_is_refused():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o555)
        with bound_by_permissions(), pytest.raises(qo.InputError, match="read-only"):
            qo.Ledger(Path(folder, "new.sqlite")).check()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"x",
        lambda data: b"date,close\n2020-01-01,1\n",
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xff" * 4096 + data[12288:],
    ],
    ids=["one byte", "text", "cut short", "a page overwritten"],
)
def test_a_damaged_file_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    assert_refused_untouched(path, "damaged")


def test_a_damaged_value_is_refused(path):
    execute(path, "UPDATE runs SET result = '{'")
    with pytest.raises(qo.InputError, match="damaged"):
        notes(path)


def test_a_newer_format_is_refused(path):
    execute(path, "PRAGMA user_version = 2")
    assert_refused_untouched(path, r"newer qoverfit \(format 2")


def test_fields_that_a_later_release_adds_are_passed_over(path):
    execute(path, "UPDATE runs SET result = replace(result, '{\"trials', '{\"new\": 1, \"trials')")
    assert notes(path) == ["first"]


def test_another_programs_database_is_refused(tmp_path):
    execute(tmp_path / "other.db", "CREATE TABLE runs (x)")
    assert_refused_untouched(tmp_path / "other.db", "other program's")


def test_a_place_that_cannot_be_a_ledger_is_refused(tmp_path):
    with pytest.raises(qo.InputError, match="is a folder"):
        qo.Ledger(tmp_path)
    with pytest.raises(qo.InputError, match="does not exist"):
        qo.Ledger(tmp_path / "typo" / "research.sqlite")
    with pytest.raises(qo.InputError, match="is no path"):
        qo.Ledger(True)


def test_a_view_of_the_past_sees_only_that_and_adds_nothing(path):
    add(qo.Ledger(path), "second")
    view = qo.Ledger(path).as_of(2)
    assert [run.note for run in view.runs()] == ["first"]
    with pytest.raises(qo.InputError, match="view of the past"):
        add(view)
    with pytest.raises(qo.InputError, match=r"no run 3.*runs 1 to 2"):
        qo.Ledger(path).as_of(3)
