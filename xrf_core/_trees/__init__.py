"""Decision trees that are steered at every split, which scikit-learn's own cannot be.

They are grown by compiled code, on binned columns. The finished ones are ordinary scikit-learn trees.
"""

from xrf_core._trees.bins import Bins
from xrf_core._trees.settings import TreeSettings
from xrf_core._trees.tree import Bag, GrownTree, grow_tree

__all__ = ["Bag", "Bins", "GrownTree", "TreeSettings", "grow_tree"]
