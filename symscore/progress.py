"""Progress bars for long work."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Shown on standard error, only if that is a terminal and the work takes over a second."""
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False, disable=None, delay=1)
