"""Decision trees that are steered at every split, which scikit-learn's own cannot be.

They are grown many at a time, a level at a time, on binned columns. The finished ones are ordinary
scikit-learn trees.
"""

from xrf_core._trees.bins import Bins
from xrf_core._trees.growth import Bag, grow_trees
from xrf_core._trees.settings import TreeSettings
from xrf_core._trees.tree import GrownTree

__all__ = ["Bag", "Bins", "GrownTree", "TreeSettings", "grow_trees"]
