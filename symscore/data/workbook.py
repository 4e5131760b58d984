"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from datetime import timedelta

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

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

    def __init__(self, book: CalamineWorkbook, title: str) -> None:
        self.title = title
        try:
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
        rows = [list(map(_as_typed, row)) for row in sheet.to_python(skip_empty_area=False)]
        self.rows = [Record(n, cells) for n, cells in enumerate(rows, 1) if any(cells)]
        layout = find_layout(self.rows[:SAMPLE_ROWS], [], spaced=False)
        # A label that is merged downwards, such as a site's name, belongs to each of its rows.
        for (top, left), (bottom, _) in merged:
            is_label = not any(map(names_a_coordinate, layout.names[left : left + 1]))
            for cells in rows[top + 1 : bottom + 1] * (is_label and top + 1 >= layout.first_line):
                cells[left : left + 1] = rows[top][left : left + 1]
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
        sheets = [SheetTable(book, name) for name in book.sheet_names]
    except CalamineError as error:
        raise DataError(
            f"Cannot read this file as a workbook: {error}. If it is a .zip or .npz, unpack it."
        ) from None
    sheet = max(sheets, key=lambda s: (bool(s.numeric), any(map(names_a_coordinate, s.names))))
    others = [repr(other.title) for other in sheets if other is not sheet and other.rows]
    if others:
        sheet.notes.append(f"Read the sheet {sheet.title!r}, and not {', '.join(others)}.")
    return sheet
