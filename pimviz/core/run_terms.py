"""The terms that the simulator and a trace share."""

MAX_EVENTS = 15_000_000
"""The most events that a run may keep."""

GLOBAL_MEMORY = -10
"""Stands for global memory in a column of cores."""

CAUSES = (
    "front end",
    "hazard",
    "reorder buffer",
    "unit busy",
    "commit",
    "matrix",
    "vector",
    "transfer",
    "local memory",
    "global memory",
    "network",
)
FRONT_END, HAZARD, ROB_FULL, UNIT_BUSY, COMMIT, MATRIX, VECTOR, TRANSFER, LOCAL, GLOBAL, NETWORK = range(len(CAUSES))
"""What a step spent its time on. The first four are also why an event started no earlier. Energy is kept by these."""
