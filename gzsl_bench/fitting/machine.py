"""How much memory this process may use."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

_LIMIT_FILES = {"cgroup2": "memory.max", "cgroup": "memory.limit_in_bytes"}


@cache
def shared_memory_limit() -> int:
    """For this process and its workers together: the machine's memory, or their cgroup's."""
    return min([psutil.virtual_memory().total, *cgroup_limits()])


def cgroup_limits(process: Path = Path("/proc/self")) -> Iterator[int]:
    """Containers, SLURM and systemd set them, often on an ancestor of the process's own group."""
    try:
        groups = [line.split(":", 2) for line in (process / "cgroup").read_text().splitlines()]
        mounts = (process / "mountinfo").read_text(errors="replace").splitlines()
    except OSError:
        return
    own = {
        "cgroup" if controllers else "cgroup2": path
        for _, controllers, path in groups
        if not controllers or "memory" in controllers.split(",")
    }
    for mount in mounts:
        place, _, kind = (part.split() for part in mount.partition(" - "))
        if kind[0] not in own:
            continue
        # A container mounts only its own part of the tree.
        group, root, folder = PurePosixPath(own[kind[0]]), place[3], Path(place[4])
        inside = group.relative_to(root) if group.is_relative_to(root) else PurePosixPath()
        for level in (inside, *inside.parents):
            # Without a limit the file is absent, or says "max".
            with suppress(OSError, ValueError):
                yield int((folder / level / _LIMIT_FILES[kind[0]]).read_text())


def left_by_ulimit(kind: str, usage: str) -> list[int]:
    """Empty if there is no such cap."""
    if not hasattr(psutil, kind):
        return []
    process = psutil.Process()
    cap = process.rlimit(getattr(psutil, kind))[0]
    used = getattr(process.memory_info(), usage)
    return [] if cap == psutil.RLIM_INFINITY else [max(cap - used, 0)]


def gpu_memory(device: str) -> int | None:
    """None for the CPU."""
    if device == "cpu":
        return None
    import torch

    if device == "mps":
        return torch.mps.recommended_max_memory()
    return torch.cuda.get_device_properties(device).total_memory
