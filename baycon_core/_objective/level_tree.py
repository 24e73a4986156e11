"""The compiled search for nearest rows, in a tree that branches on their levels."""

import numpy as np

from baycon_core._common import Array
from baycon_core._compiling import compiled

_DEPTH, _LEVEL, _START, _STOP = range(4)
"""A branch's columns. From start to stop lie its own branches or, at the greatest depth, its rows."""


@compiled
def find_nearest(
    branches: Array, training: Array, numbers: Array, patterns: Array, squares: Array, neighbours: Array
) -> None:
    """Fill in each row's least squared distances, in rising order, and the training rows that have them.

    A branch is left out once its levels alone lie further off than the last of the neighbours so far. Another
    level adds 1 to the square, or a half if one of the two is the rare level 0.
    """
    last = squares.shape[1] - 1
    waiting = np.zeros(len(branches), np.int64)
    waiting_squares = np.zeros(len(branches))
    for r in range(len(numbers)):
        waiting[0], waiting_squares[0] = 0, 0.0
        n_waiting = 1
        while n_waiting:
            n_waiting -= 1
            at, so_far = waiting[n_waiting], waiting_squares[n_waiting]
            if so_far >= squares[r, last]:
                continue
            if branches[at, _DEPTH] < patterns.shape[1]:
                level = patterns[r, branches[at, _DEPTH]]
                for is_same in (False, True):  # the row's own level comes last, so that it is searched first
                    for branch in range(branches[at, _START], branches[at, _STOP]):
                        other = branches[branch, _LEVEL]
                        if (other == level) == is_same:
                            waiting[n_waiting] = branch
                            waiting_squares[n_waiting] = so_far + (
                                0 if is_same else 1 if other and level else 0.5
                            )
                            n_waiting += 1
                continue
            for row in range(branches[at, _START], branches[at, _STOP]):
                square = so_far
                for i in range(numbers.shape[1]):
                    square += (numbers[r, i] - training[row, i]) ** 2
                if square < squares[r, last]:
                    place = last
                    while place and squares[r, place - 1] > square:
                        squares[r, place] = squares[r, place - 1]
                        neighbours[r, place] = neighbours[r, place - 1]
                        place -= 1
                    squares[r, place] = square
                    neighbours[r, place] = row
