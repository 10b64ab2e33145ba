"""Hypergeometric, Appell and H-functions, and incomplete gamma and beta tails, on the log scale."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
