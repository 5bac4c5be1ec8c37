"""The feature cache: a file per source, renamed into place, with a checksum and a size cap."""

import hashlib
import math
import os
import time
import zlib
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.errors import InputError, WriteError
from bagstudio.core.files import cache_folder, replacing
from bagstudio.core.progress import checkpoint

DTYPE = np.dtype("<f2")
CHECKSUM_BYTES = 4
DEFAULT_GIGABYTES = 20
#: Another process may be at work on an entry that was used this recently.
IN_USE_SECONDS = 3600
#: Listing a large cache costs more than encoding a photo, so it is pruned this often at most.
PRUNE_SECONDS = 60


def key_of(*facts: object) -> str:
    """The name of a cache entry: a hash of the plain values that its content depends on."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:40]


def entry(key: str, suffix: str = ".f16") -> Path:
    return cache_folder() / "features" / key[:2] / f"{key}{suffix}"


def rounded(features: Array) -> Array:
    """Features in the precision that the cache keeps."""
    largest = float(np.finfo(DTYPE).max)
    return np.asarray(np.clip(features, -largest, largest), DTYPE)


def write_features(path: Path, blocks: Iterable[Array]) -> None:
    """Stream rows to a file of bare float16, which ends in its CRC-32."""
    checksum = 0
    with replacing(path, durable=False) as temporary, temporary.open("wb") as file:
        for block in blocks:
            data = rounded(block).tobytes()
            checksum = zlib.crc32(data, checksum)
            file.write(data)
        file.write(checksum.to_bytes(CHECKSUM_BYTES, "little"))


def is_present(path: Path, shape: tuple[int, int]) -> bool:
    try:
        return path.stat().st_size == math.prod(shape) * DTYPE.itemsize + CHECKSUM_BYTES
    except OSError:
        return False


def is_intact(path: Path, shape: tuple[int, int]) -> bool:
    """Whether an entry is there and undamaged. A damaged one is deleted."""
    with suppress(OSError):
        status = path.stat()
        if is_present(path, shape) and _checksum_matches(path, status.st_size, status.st_mtime_ns):
            return True
        path.unlink()
    return False


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))


@lru_cache(maxsize=1 << 17)
def _checksum_matches(path: Path, size: int, _changed: int) -> bool:
    checksum, left = 0, size - CHECKSUM_BYTES
    with path.open("rb") as file:
        while block := file.read(min(left, 4 << 20)):
            checkpoint()
            checksum, left = zlib.crc32(block, checksum), left - len(block)
        return file.read() == checksum.to_bytes(CHECKSUM_BYTES, "little")


def cached_array(key: str, compute: Callable[[], Array]) -> Array:
    """The array that is cached under a key, computed and stored first if it is missing."""
    path = entry(key, ".npz")
    damaged = (OSError, ValueError, EOFError, KeyError, BadZipFile, zlib.error)
    with suppress(*damaged), path.open("rb") as file:
        return np.asarray(np.load(file)["values"])
    values = compute()
    with suppress(WriteError), replacing(path, durable=False) as temporary:
        np.savez_compressed(temporary, values=values)
    return values


def size_cap() -> float:
    """The most that the cache may hold, in bytes."""
    stated = os.environ.get("BAGSTUDIO_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        return float(stated) * 1e9
    except ValueError as error:
        raise InputError(f"BAGSTUDIO_CACHE_GB is '{stated}'. Set it to a number.") from error


def prune(keep: Collection[Path]) -> None:
    """Delete the entries that were used longest ago until the cache fits its cap."""
    folder, cap = cache_folder() / "features", size_cap()
    stamp = folder / "pruned"
    with suppress(OSError):
        age = abs(time.time() - stamp.stat().st_mtime)
        if age < PRUNE_SECONDS and stamp.read_bytes() == b"%r" % cap:
            return
    with suppress(OSError):
        stamp.write_bytes(b"%r" % cap)
    entries = []
    for path in folder.glob("*/*"):
        with suppress(OSError):
            status = path.stat()
            entries.append((max(status.st_atime, status.st_mtime), status.st_size, path))
    excess = sum(size for _, size, _ in entries) - cap
    for used, size, path in sorted(entries):
        abandoned = path.name.startswith(".")
        if (excess > 0 or abandoned) and used < time.time() - IN_USE_SECONDS and path not in keep:
            with suppress(OSError):
                path.unlink()
                excess -= size
