"""Progress on stderr: a bar on a terminal, plain lines in a log."""

import datetime
import time
from types import TracebackType
from typing import Self

from rich import progress
from rich.console import Console

from xaibench.io.terminal import printable

_LOG_SECONDS = 10


class Progress:
    def __init__(self, name: str, total: int, done: int) -> None:
        self._name, self._total, self._done, self._done_before = name, total, done, done
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._started = self._logged = time.monotonic()
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[left]}"),
            console=self._console,
        )
        self._task = self._bar.add_task(name, total=total, completed=done, left="")

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bar.start()
        else:
            self.say(f"{self._name}: {self._total - self._done} of {self._total} jobs to run")
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None
    ) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def say(self, text: str) -> None:
        self._console.print(printable(text), soft_wrap=True)

    def advance(self, n_jobs: int) -> None:
        self._done += n_jobs
        now, left = time.monotonic(), ""
        if self._done > self._done_before:
            seconds = (now - self._started) * (self._total - self._done) / (self._done - self._done_before)
            left = f"about {datetime.timedelta(seconds=round(seconds))} left"
        self._bar.update(self._task, completed=self._done, left=left)
        if not self._console.is_terminal and now - self._logged >= _LOG_SECONDS:
            self._logged = now
            self.say(f"{self._name}: {self._done}/{self._total} jobs{', ' if left else ''}{left}")
