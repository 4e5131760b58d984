"""What reading a source gives."""

from dataclasses import dataclass

import numpy as np

from symscore.data.convention import Convention
from symscore.data.rows import ArrayRows, Floats, Rows


@dataclass(frozen=True, eq=False)
class Directions:
    rows: Rows
    convention: Convention
    weights: Floats | None = None  # one for each row used
    groups: np.ndarray | None = None  # a label (str) for each row used
    skipped: int = 0  # rows with no coordinates at all
    notes: tuple[str, ...] = ()  # what was assumed or left out, as sentences

    def split(self) -> dict[str, "Directions"]:
        """The rows of each group, held in memory, in the order that the groups first appear."""
        if self.groups is None:
            raise ValueError("there are no groups: read the data with by=")
        members: dict[str, list[int]] = {}
        for row, label in enumerate(self.groups.tolist()):
            members.setdefault(label, []).append(row)
        vectors = self.rows.array()
        return {
            label: Directions(
                ArrayRows(vectors[rows]),
                self.convention,
                None if self.weights is None else self.weights[rows],
            )
            for label, rows in members.items()
        }
