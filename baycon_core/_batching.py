"""Lets many searches share their calls of the model and of the outlier filter.

Each search runs in a greenlet: a coroutine that can pause anywhere, so that a method's `search` stays a plain
function. When all have paused, their rows go into one call. Nothing runs at the same time.
"""

import contextvars
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import greenlet
import numpy as np

from baycon_core._common import Array

_Function = Callable[[Array], Array]


class _Member(greenlet.greenlet):
    waited = 0.0
    """The seconds that were spent on others."""


def clock() -> float:
    """Seconds that pass only while the calling search runs, or is served."""
    return time.perf_counter() - getattr(greenlet.getcurrent(), "waited", 0.0)


def shared_call(key: Hashable, function: _Function, rows: Array) -> Array:
    """`function(rows)`, which must treat each row by itself. Calls with equal keys may be joined."""
    if not isinstance(member := greenlet.getcurrent(), _Member):
        return function(rows)
    paused = time.perf_counter()
    assert member.parent is not None
    result, seconds = member.parent.switch((key, function, rows))
    member.waited += time.perf_counter() - paused - seconds
    if isinstance(result, Exception):
        raise result
    return np.asarray(result)


def run_together(calls: Sequence[Callable[[], Any]]) -> list[Any]:
    """Each call's result, or the exception that it raised."""
    results: list[Any] = [None] * len(calls)
    waiting: defaultdict[Hashable, list[tuple[_Member, _Function, Array]]] = defaultdict(list)

    def run(position: int) -> None:
        try:
            results[position] = calls[position]()
        except Exception as error:
            results[position] = error

    def resume(member: _Member, given: Any) -> None:
        if (request := member.switch(given)) is not None:
            waiting[request[0]].append((member, request[1], request[2]))

    started: list[_Member] = []
    try:
        for position in range(len(calls)):
            started.append(_Member(run))
            # A new greenlet would start without the caller's context variables, such as `np.errstate`.
            started[-1].gr_context = contextvars.copy_context()
            resume(started[-1], position)
        while waiting:  # the commonest request first, so that the rarer ones gather company
            requests = waiting.pop(max(waiting, key=lambda key: len(waiting[key])))
            members, functions, blocks = zip(*requests, strict=True)
            for member, reply in zip(members, _served(functions[0], blocks), strict=True):
                resume(member, reply)
    finally:
        # After an interrupt some are still paused, and the garbage collector cannot free a paused greenlet.
        for member in started:
            if not member.dead:
                member.throw()
    return results


def _served(function: _Function, blocks: Sequence[Array]) -> list[tuple[Any, float]]:
    """Each block's result and share of the time. If the call fails, halves are tried to find whose rows it
    was.
    """
    started = time.perf_counter()
    sizes = np.array([len(block) for block in blocks])
    try:
        results = np.split(function(np.concatenate(blocks)), np.cumsum(sizes)[:-1])
    except Exception as error:
        half = len(blocks) // 2
        return _served(function, blocks[:half]) + _served(function, blocks[half:]) if half else [(error, 0.0)]
    seconds = (time.perf_counter() - started) * sizes / max(sizes.sum(), 1)
    return [(result.copy(), share) for result, share in zip(results, seconds.tolist(), strict=True)]
