"""Files that are whole or absent: written by rename, checksummed, private, and bounded in size.

An entry's name settles its content, so processes need no lock: at worst two do the same work.
The cache is only ever a shortcut, so a disk that is full or read-only is not an error.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

LIMIT_BYTES = 512 << 20

_SEAL = b"# sha256 %s\n"
_SEAL_LENGTH = len(_SEAL % (b"0" * 64))


def folder() -> Path:
    """A subfolder, so that clearing it spares whatever else is in SYMSCORE_CACHE."""
    root = os.environ.get("SYMSCORE_CACHE") or platformdirs.user_cache_dir("symscore")
    return Path(root).expanduser().absolute() / "symscore-entries"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def read(name: str) -> bytes | None:
    path = folder() / name
    try:
        sealed = path.read_bytes() if _is_private(path.parent) else b""
    except OSError:
        return None
    content = sealed[:-_SEAL_LENGTH]
    if sealed != _sealed(content):
        return None
    with suppress(OSError):
        os.utime(path)
    return content


def write(name: str, content: bytes) -> None:
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        if _is_private(folder()):
            write_atomically(folder() / name, _sealed(content))
            _trim(LIMIT_BYTES)


def entries() -> list[tuple[Path, os.stat_result]]:
    """Most recently used first."""
    found = []
    for path in filter(Path.is_file, folder().glob("*")):
        with suppress(FileNotFoundError):
            found.append((path, path.stat()))
    return sorted(found, key=lambda entry: -entry[1].st_mtime)


def clear() -> None:
    _trim(-1)


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.urandom(8).hex()}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _trim(limit: int) -> None:
    size = 0
    for path, status in entries():
        size += status.st_size
        if size > limit:
            path.unlink(missing_ok=True)


def _sealed(content: bytes) -> bytes:
    return content + _SEAL % hashlib.sha256(content).hexdigest().encode()


def _is_private(directory: Path) -> bool:
    """Entries are code, so a folder that someone else can write to is never used."""
    status = directory.stat()
    return not hasattr(os, "getuid") or (
        status.st_uid == os.getuid() and not status.st_mode & 0o022
    )
