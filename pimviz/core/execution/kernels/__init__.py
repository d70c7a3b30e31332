"""The loops that numba compiles, in a folder of their own so that their cache outlives edits to the rest."""
