"""What a folder holds, and what differs between two folders."""

from pimviz.workspace.workspace import Workspace, load

__all__ = ["Workspace", "load"]
