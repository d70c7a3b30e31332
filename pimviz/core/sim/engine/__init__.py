"""The timing and energy model, compiled with numba. docs/timing-model.md gives the rules that it follows."""
