"""Living in a small Pi's memory."""

import ctypes
import errno
import re
import sys
from contextlib import suppress
from pathlib import Path

from edgegas.errors import EdgegasError

OUT_OF_MEMORY = (
    "The memory ran out, and no model was changed; an update needs up to 450 MB and training up "
    "to 1 GB, so close other programs, add swap, or use a larger machine."
)
_NEEDED_BYTES = 150_000_000
"""Even the smallest fit takes this, so with less there is no use in starting."""
_ADDRESS_SPACE_BYTES = 600_000_000
"""The libraries reserve far more than they use, and some hang or abort if they cannot."""
_M_ARENA_MAX = -8
"""From glibc's malloc.h."""
_NATIVE_FAILURES = re.compile(
    r"bad_alloc|[Ff]ailed to (map segment|allocate)|can't start new thread|Cannot allocate memory"
)


def release_freed_memory() -> None:
    """glibc keeps what a model or a large array took, long after it has been freed."""
    _tell_glibc("malloc_trim", 0)


def share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and can give back little of those."""
    _tell_glibc("mallopt", _M_ARENA_MAX, 1)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Each library has its own way to say so, and some wrap another's."""
    if error is None:
        return False
    is_plain = isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
    is_native = not isinstance(error, EdgegasError) and bool(_NATIVE_FAILURES.search(str(error)))
    return is_plain or is_native or is_out_of_memory(error.__cause__ or error.__context__)


def require_memory() -> None:
    """Beforehand, since Linux kills a process that takes too much, and says nothing."""
    if sys.platform != "linux":
        return
    import resource

    address_limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if _free_bytes() < _NEEDED_BYTES or 0 <= address_limit < _ADDRESS_SPACE_BYTES:
        raise MemoryError


def _free_bytes() -> float:
    """With swap, on the machine and within a service's or a container's own limit."""
    free = float("inf")
    with suppress(OSError):
        kilobytes = re.findall(
            r"(?:MemAvailable|SwapFree): +(\d+)", Path("/proc/meminfo").read_text()
        )
        free = 1024 * sum(map(int, kilobytes)) or free
    with suppress(OSError, ValueError):  # with no limit, the file says "max"
        group = Path("/proc/self/cgroup").read_text().strip().rpartition("::/")[2]
        free = min(free, int(Path("/sys/fs/cgroup", group, "memory.max").read_text()))
    return free


def _tell_glibc(name: str, *arguments: int) -> None:
    """Other C libraries have neither the functions nor the need."""
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
