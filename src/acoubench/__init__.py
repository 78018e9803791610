"""The benchmark for machine learning on acoustic metamaterials.

Each command is one function here. `__init__.pyi` lists the public names, which are imported on
first use, so that importing the package imports no numerical library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
