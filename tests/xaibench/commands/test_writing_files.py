"""How a command writes a file, and which files it takes for its own."""

import stat
import subprocess
import sys
from pathlib import Path

import pytest

from xaibench.errors import BadInput
from xaibench.io.files import write_atomically
from xaibench.report.own_files import check_page, export

PAPER = Path("paper")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_write_that_fails_keeps_the_old_file_and_names_it(monkeypatch):
    def on_a_full_disk(path, data):
        raise OSError(28, "No space left on device", str(path))

    Path("a.csv").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", on_a_full_disk)
    with pytest.raises(OSError, match="No space") as raised:
        write_atomically(Path("a.csv"), "new")
    assert raised.value.filename == "a.csv"
    assert list(Path().iterdir()) == [Path("a.csv")]
    assert Path("a.csv").read_text() == "old"


def test_private_content_is_never_in_a_file_that_others_may_read(monkeypatch):
    modes, write_bytes = [], Path.write_bytes

    def watched(path, data):
        write_bytes(path, data)
        modes.append(stat.S_IMODE(path.stat().st_mode))

    Path("a.csv").touch(0o600)
    monkeypatch.setattr(Path, "write_bytes", watched)
    write_atomically(Path("a.csv"), "secret")
    assert modes == [0o600]


def test_a_link_to_a_file_that_is_not_there_yet_is_written_through():
    Path("link.csv").symlink_to("a.csv")
    write_atomically(Path("link.csv"), "old")
    write_atomically(Path("link.csv"), "new")
    assert Path("a.csv").read_text() == "new"


@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_a_file_that_the_shell_has_opened_is_added_to(stream):
    if not Path(stream).exists():
        pytest.skip(f"This system has no {stream}.")
    script = f"from xaibench.io.files import Path, write_atomically; write_atomically(Path({stream!r}), 'b')"
    Path("log.txt").write_text("a")
    with Path("log.txt").open("a") as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert Path("log.txt").read_text() == "ab"


@pytest.mark.parametrize("text", ["", "<title>xaibench report</title>", "<p><title>Recourse audit</title>"])
def test_an_empty_page_or_one_of_ours_may_be_replaced(text):
    Path("page.html").write_text(text)
    check_page(Path("page.html"), "--html")


@pytest.mark.parametrize("text", ["<title>Recourse audit, with notes</title>", "<h1>xaibench report</h1>"])
def test_a_page_that_only_mentions_our_title_is_the_users(text):
    Path("page.html").write_text(text)
    with pytest.raises(BadInput, match="--html"):
        check_page(Path("page.html"), "--html")


def test_an_export_writes_nothing_if_one_file_is_the_users():
    export(PAPER, {"a.tex": b"1"})
    (PAPER / "b.tex").write_bytes(b"1")
    with pytest.raises(BadInput, match=r"b\.tex"):
        export(PAPER, {"a.tex": b"2", "b.tex": b"2"})
    assert contents(PAPER) == {"a.tex": b"1", "b.tex": b"1"}


def test_an_export_remembers_the_files_of_all_earlier_ones():
    for files in ({"a.tex": b"1"}, {"a.tex": b"2"}, {"b.tex": b"1"}, {"a.tex": b"3"}):
        export(PAPER, files)
    assert contents(PAPER) == {"a.tex": b"3", "b.tex": b"1"}


@pytest.mark.parametrize("ledger", ["{", "5", "[1]"])
def test_with_a_damaged_ledger_only_a_file_that_would_not_change_is_taken_over(ledger):
    export(PAPER, {"a.tex": b"1"})
    (PAPER / ".bench-export.json").write_text(ledger)
    with pytest.raises(BadInput):
        export(PAPER, {"a.tex": b"2"})
    export(PAPER, {"a.tex": b"1"})
    export(PAPER, {"a.tex": b"2"})
    assert contents(PAPER) == {"a.tex": b"2"}


def test_an_export_that_breaks_off_still_knows_what_it_wrote():
    with pytest.raises(FileNotFoundError):
        export(PAPER, {"a.tex": b"1", "no_folder/b.tex": b"1"})
    export(PAPER, {"a.tex": b"2"})
    assert contents(PAPER) == {"a.tex": b"2"}
