"""Compiled code that turns JSON instructions into records, with no Python object for any of them."""
