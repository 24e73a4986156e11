"""Other projects' explainers behind the runner's interface. They need the `peers` extra.

Each gets the constraints that it can express. The runner checks all of them on what comes back.
"""

from xaibench.methods.peers.common import probabilities_of
from xaibench.methods.peers.dice import Dice
from xaibench.methods.peers.fat_forensics import FatForensics
from xaibench.methods.peers.nice import Nice
from xaibench.methods.peers.ocean import Ocean
from xaibench.methods.peers.treecf import TreeCF

__all__ = ["Dice", "FatForensics", "Nice", "Ocean", "TreeCF", "probabilities_of"]
