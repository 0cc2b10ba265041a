"""A running total of the cache's bytes, since measuring a large cache takes seconds."""

import os
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path


@dataclass(frozen=True)
class Tally:
    """A file with the last measured size, and then a line for each addition by any process."""

    path: Path

    def total(self) -> float:
        """Infinite if the size is not known."""
        try:
            return sum(map(int, self.path.read_bytes().split()))
        except OSError, ValueError:
            return inf

    def add(self, size: int) -> None:
        # The file is not created here, so that an unknown size stays unknown.
        with (
            suppress(OSError),
            os.fdopen(os.open(self.path, os.O_WRONLY | os.O_APPEND), "w") as file,
        ):
            file.write(f"{size}\n")

    def restart(self, size: int) -> None:
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(f"{size}\n")
