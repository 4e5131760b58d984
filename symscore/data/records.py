"""What text files and sheets have in common: rows that are lists of text."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from symscore.data.layout import Layout, Record
from symscore.data.rows import rows_per_chunk
from symscore.data.table import SAMPLE_ROWS, Block, Table, counted


class RecordTable(Table):
    row_noun = "Line"

    def __init__(self, layout: Layout, footers: int) -> None:
        self.layout = layout
        self.names = layout.names
        self.notes = []
        first = list(islice(self.records(), SAMPLE_ROWS))
        self.sample = self._block(first, range(len(self.names)))
        noun = self.row_noun.lower()
        if titles := sum(any(title.cells) for title in layout.titles):
            self.notes.append(f"Skipped {counted(titles, noun)} above the table.")
        if footers:
            self.notes.append(
                f"Skipped {counted(footers, noun)} of totals or text under the table."
            )

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """The rows of data, from the first on each call."""

    def check_record(self, record: Record, columns: Sequence[int]) -> None:
        """Refuse a row that is too wide or too short, if its cells may have shifted `columns`."""

    @staticmethod
    def _block(records: list[Record], columns: Sequence[int]) -> Block:
        return [np.array([record.cell(i) for record in records], dtype=object) for i in columns]

    def blocks(self, numbers: Sequence[int], labels: Sequence[int] = ()) -> Iterator[Block]:
        columns, width, records = (*numbers, *labels), len(self.names), self.records()
        # Text takes far more room than numbers, so it goes in smaller blocks.
        while batch := list(islice(records, rows_per_chunk(64 * width))):
            for record in batch:
                if len(record.cells) > width or record.doubtful:
                    self.check_record(record, columns)
            yield self._block(batch, columns)

    def place(self, row: int) -> str:
        return f"{self.row_noun} {next(islice(self.records(), row, None)).line}"
