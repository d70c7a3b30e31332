"""The explorer in JupyterLab."""

from pimviz.widgets.explorer import Explorer, explore

__all__ = ["Explorer", "explore"]
