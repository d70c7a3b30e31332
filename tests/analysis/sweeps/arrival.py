"""In a module of its own, so that worker processes can import it."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Arrival:
    """Whenever it is unpacked, it adds the id of the process to its log."""

    log: Path

    def __setstate__(self, state):
        vars(self).update(state)
        with self.log.open("a") as file:
            print(os.getpid(), file=file)
