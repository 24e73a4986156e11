"""While HiGHS solves, its debug lines are dropped from the standard output, and nothing else is."""

import errno
import os
import tempfile

import pytest

from baycon_core._proofs.silence import SILENCED

DEBUG_LINE = b"HighsMipSolverData::transformNewIntegerFeasibleSolution tmpSolver.run();\n"


def test_the_lines_around_and_between_the_debug_lines_are_kept_in_order(capfd):
    for _ in range(2):
        with SILENCED:
            os.write(1, b"first\n" + DEBUG_LINE + b"Highs and lows\n" + DEBUG_LINE + b"std::last\n")
        assert capfd.readouterr().out == "first\nHighs and lows\nstd::last\n"


def test_the_output_is_filtered_until_the_last_of_two_overlapping_solves_has_ended(capfd):
    with SILENCED:
        with SILENCED:
            os.write(1, b"both\n")
        os.write(1, DEBUG_LINE + b"one\n")
    os.write(1, DEBUG_LINE)
    assert capfd.readouterr().out == "both\none\n" + DEBUG_LINE.decode()


def test_the_output_is_given_back_after_an_error(capfd):
    with pytest.raises(ZeroDivisionError), SILENCED:
        os.write(1, b"before\n")
        raise ZeroDivisionError
    os.write(1, b"after\n")
    assert capfd.readouterr().out == "before\nafter\n"


def test_a_solve_goes_on_unfiltered_where_the_output_cannot_be_diverted(capfd, monkeypatch):
    def refuse():
        raise OSError(errno.EROFS, "Read-only file system")

    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "TemporaryFile", refuse)
        with SILENCED:
            os.write(1, DEBUG_LINE)
    with SILENCED:
        os.write(1, DEBUG_LINE)
    assert capfd.readouterr().out == DEBUG_LINE.decode()
