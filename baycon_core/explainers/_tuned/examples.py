"""The fallback: if no combination of moves reaches the target, start from training rows that do."""

import numpy as np

from baycon_core.explainers._tuned.progress import SearchProgress

_EXAMPLE_BATCHES = (48, 200, 800)
_SMALLEST_BATCH = 16
_MOST_BENT_ROWS = 2000


def nearest_examples(progress: SearchProgress, batch_share: float) -> None:
    """Ask about the training rows nearest to x, bent into the constraints, until some meet the target."""
    search = progress.search
    rows = search.training_rows
    if len(rows) > _MOST_BENT_ROWS:  # half are the nearest by a rough distance, and half lie anywhere
        free = search.domain.free
        gaps = np.fmin(np.abs(rows[:, free] - search.x[free]) * search.space.inverse_span[free], 1).sum(
            axis=1
        )
        nearest = np.argpartition(gaps, _MOST_BENT_ROWS // 2)[: _MOST_BENT_ROWS // 2]
        rows = rows[np.union1d(nearest, np.arange(0, len(rows), 2 * len(rows) // _MOST_BENT_ROWS))]
    rows = rows.copy()
    rows[:, progress.frozen] = search.x[progress.frozen]
    rows = search.domain.snap(rows)
    order, start = np.argsort(search.prices.of(rows), kind="stable"), 0
    for size in _EXAMPLE_BATCHES:
        size = max(int(size * batch_share), _SMALLEST_BATCH)
        rest = order[start:]
        # Only the first batch is the very nearest: if those all fail, the target lies further out.
        chosen = rest[:size] if start == 0 else rest[:: max(len(rest) // size, 1)][:size]
        positions, start = search.ask(rows[chosen]), _EXAMPLE_BATCHES[0]
        positions = positions[positions >= 0]
        if (search.response[positions] >= search.goal.low).any():
            return
