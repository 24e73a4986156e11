"""Counterfactual explanations for any tabular model: the least change that gets another prediction."""

import lazy_loader

# Most names need scikit-learn, which takes a second to import. `__init__.pyi` lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
