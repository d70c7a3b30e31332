"""All that touches numba. `compiling` imports it only once machine code is wanted."""
