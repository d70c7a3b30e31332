"""What the time of a run is spent on: the simulator records these, and a trace holds them."""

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
