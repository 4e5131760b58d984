"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from datetime import timedelta

from python_calamine import CalamineError, CalamineWorkbook

from symscore.data.layout import Record, find_layout, is_summary
from symscore.data.names import names_a_coordinate
from symscore.data.records import RecordTable
from symscore.data.table import SAMPLE_ROWS, as_text
from symscore.errors import DataError


def _as_typed(value: object) -> str:
    if not isinstance(value, timedelta):
        return as_text(value)
    # A spreadsheet takes an angle typed as 62:31:06 for a duration.
    minutes, seconds = divmod(abs(value.total_seconds()), 60)
    return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"


class SheetTable(RecordTable):
    row_noun = "Row"

    def __init__(self, title: str, rows: list[list]) -> None:
        self.title = title
        records = (Record(n, list(map(_as_typed, row))) for n, row in enumerate(rows, 1))
        self.rows = [record for record in records if any(record.cells)]
        layout = find_layout(self.rows[:SAMPLE_ROWS], [], spaced=False)
        count = len(self.rows)
        while any(layout.names) and self.rows and is_summary(self.rows[-1].cells):
            self.rows.pop()
        super().__init__(layout, footers=count - len(self.rows))

    def records(self) -> Iterator[Record]:
        return (record for record in self.rows if record.line >= self.layout.first_line)


def workbook_table(raw: bytes) -> SheetTable:
    """The first sheet that names coordinates, or else the first with numbers."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheets = [SheetTable(page.name, page.to_python(skip_empty_area=False)) for page in pages]
    except CalamineError as error:
        raise DataError(f"Cannot read this file as a workbook: {error}") from None
    sheet = max(sheets, key=lambda s: (bool(s.numeric), any(map(names_a_coordinate, s.names))))
    others = [repr(other.title) for other in sheets if other is not sheet and other.rows]
    if others:
        sheet.notes.append(f"Read the sheet {sheet.title!r}, and not {', '.join(others)}.")
    return sheet
