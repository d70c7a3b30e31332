"""The loop that numba compiles, in a folder of its own so that its cache outlives edits to the rest."""
