"""A benchmark harness for extreme multi-label text classifiers.

The names in `dir(harness)`, with `harness.text` and `harness.neural`, are the public interface.
"""

import lazy_loader

from harness.system.numba_cache import ensure_numba_cache

ensure_numba_cache()

# `__init__.pyi` lists the names. Each is imported on first use, so `harness --help` starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
