"""Tables as aligned text or HTML. Whatever a cell holds stays text."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from textwrap import fill

from symscore.data.labels import printable

_LEAST_WIDTH, _NOTE_WIDTH = 72, 100


def number(value: float, digits: int = 6) -> str:
    is_plain = value == 0 or min(1e-3, 10.0 ** (2 - digits)) <= abs(value) < 1e13
    return f"{value + 0.0:.{digits}f}" if is_plain else f"{value:.{max(1, digits - 3)}e}"


@dataclass(frozen=True)
class Table:
    """Columns are set to the right, but for those in `labels`. The header may be empty."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: tuple[int, ...] = (0,)

    def lines(self) -> list[str]:
        rows = [[printable(x) for x in row] for row in (self.header, *self.rows) if row]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        sides = ["<" if k in self.labels else ">" for k in range(len(widths))]
        formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
        return ["  ".join(map(format, row, formats)).rstrip() for row in rows]

    def html(self) -> str:
        def line(row: Sequence[str], tag: str) -> str:
            sides = ("left" if k in self.labels else "right" for k in range(len(row)))
            cells = (
                f'<{tag} style="text-align: {side}">{_as_html(text)}</{tag}>'
                for side, text in zip(sides, row, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        head = f"<thead>{line(self.header, 'th')}</thead>" if self.header else ""
        return f"<table>{head}<tbody>{''.join(line(x, 'td') for x in self.rows)}</tbody></table>"


class Document(str):
    """The tables as a string, which a notebook shows as HTML."""

    _html: str

    def __new__(cls, title: str, tables: Sequence[Table], notes: Sequence[str] = ()) -> "Document":
        document = super().__new__(cls, _text(title, tables, notes))
        body = [f"<p><b>{_as_html(title)}</b></p>", *(table.html() for table in tables)]
        body += [f"<p>{_as_html(note)}</p>" for note in notes]
        # The classes keep a notebook from reading dollar signs in a name as TeX.
        document._html = f'<div class="tex2jax_ignore mathjax_ignore">{"".join(body)}</div>'
        return document

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html


def _text(title: str, tables: Sequence[Table], notes: Sequence[str]) -> str:
    blocks = [table.lines() for table in tables]
    width = max(_LEAST_WIDTH, *(len(line) for block in blocks for line in block))
    lines = [printable(title).center(width).rstrip()]
    for table, block in zip(tables, blocks, strict=True):
        lines += ["=" * width, block[0], *["-" * width] * bool(table.header), *block[1:]]
    wrapped = (fill(printable(note), min(width, _NOTE_WIDTH)) for note in notes)
    return "\n".join([*lines, "=" * width, *wrapped])


def _as_html(text: str) -> str:
    return escape(printable(text))
