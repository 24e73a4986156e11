"""A user's methods and models. Tests copy this file beside a config, as `mine.py`."""

import ctypes
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Explainer


def folder_of_the_test():
    """A Dask worker runs elsewhere, and is told the folder. A forked worker is not told, but runs in it."""
    return Path(os.environ.get("TEST_FOLDER", "."))


class Uniform(Explainer):
    def search(self, search, rng):
        search.ask(search.domain.uniform(50, rng))


class Boaster:
    """Claims the row itself and a row far out of range, beside the first real setosa."""

    def __init__(self, model, X_train):
        self.X = X_train

    def explain(self, row, target):
        return pd.concat([row, self.X[:1], self.X[:1].assign(sepallength=99.0)])


class Gated(Uniform):
    """Waits at every row from the one that the file `gate` names, for as long as that file exists."""

    def explain(self, row, target, **budget):
        gate = folder_of_the_test() / "gate"
        if gate.exists() and row.index[0] >= int(gate.read_text()):
            gate.with_name(f"waiting-{os.getpid()}-{os.getppid()}").touch()
            while gate.exists():
                time.sleep(0.02)
        return super().explain(row, target, **budget)


class Slow(Uniform):
    def search(self, search, rng):
        while True:
            super().search(search, rng)
            time.sleep(0.05)


class Fragile(Uniform):
    def explain(self, row, target, **budget):
        if Path("fragile").exists() and row.index[0] == 60:
            os.kill(os.getpid(), signal.SIGKILL)
        if Path("fragile").exists() and row.index[0] == 61:
            raise RuntimeError("=<b>[red]oops")
        return super().explain(row, target, **budget)


class CountedTree(DecisionTreeClassifier):
    def fit(self, X, y):
        with Path("fits").open("a") as log:
            print(*X.index, file=log)
        return super().fit(X, y)


class HangingTree(DecisionTreeClassifier):
    def predict(self, X):
        if len(X) == 1 and X.index[0] == 60:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            ctypes.PyDLL(None).sleep(600)  # native code that keeps the interpreter's lock
        return super().predict(X)


class Noisy(Uniform):
    def explain(self, row, target, **budget):
        os.write(1, b"noise\n")
        Path("child").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        return super().explain(row, target, **budget)


class Greedy:
    """Asks the model about every training row, whatever its budget."""

    def __init__(self, model, X_train):
        self.model, self.X = model, X_train

    def explain(self, row, target):
        return self.X[self.model.predict(self.X) == "Iris-setosa"]


class Picky(Uniform):
    """Gives up on odd rows."""

    def explain(self, row, target, **budget):
        return super().explain(row, target, max_model_rows=2 if row.index[0] % 2 else None)


class Stump(DecisionTreeClassifier):
    def __init__(self, max_depth=1, random_state=None):
        super().__init__(max_depth=max_depth, random_state=random_state)


def widest(row, answers):
    return answers.petalwidth.max()


class Learner(Explainer):
    """Trains in its constructor, and then draws from generators that it keeps or that are global."""

    def __init__(self, model, X_train, random_state=None, seconds=0, **options):
        super().__init__(model, X_train, random_state=random_state, **options)
        with (folder_of_the_test() / "set-ups").open("a") as log:
            print(random_state, file=log)
        time.sleep(seconds)
        self.rng = np.random.default_rng(random_state)
        self.pool = self.training_rows * np.random.uniform(0.9, 1.1)  # noqa: NPY002

    def search(self, search, rng):
        self.pool[:, 0] += np.random.uniform(0, 0.3)  # noqa: NPY002
        search.ask(search.domain.snap(self.rng.choice(self.pool, 40)))


class GatedLearner(Gated, Learner):
    pass


class Locked:
    """Cannot be pickled, and has no `Explainer` to lean on."""

    def __init__(self, model, X_train, random_state, seconds=0):
        time.sleep(seconds)
        self.lock, self.model, self.X = threading.Lock(), model, X_train
        self.rng = np.random.default_rng(random_state)

    def explain(self, row, target):
        rows = self.X.sample(20, random_state=self.rng)
        return rows[self.model.predict(rows) != self.model.predict(row)[0]]


class OnlyLinear(Uniform):
    needs_gradient = True
