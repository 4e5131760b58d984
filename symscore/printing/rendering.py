"""A page as text, LaTeX or Markdown, with long formulas broken between terms."""

import re
import textwrap
import unicodedata
from typing import ClassVar

import sympy as sp

from symscore.algebra.atoms import MATRIX, Constant, axes
from symscore.printing.abbreviation import WIDTH
from symscore.printing.formats import FormulaPrinter, LatexFormulas, TextFormulas
from symscore.printing.names import Name, latex_character
from symscore.printing.page import Code, Display, Label, Page, Prose

_PROSE_WIDTH = 88
_NO_BREAK = "\N{NO-BREAK SPACE}"


class Renderer:
    """A format supplies `printer`, the templates in `labels`, and how code and rows look."""

    printer: ClassVar[type[FormulaPrinter]]
    labels: ClassVar[dict[str, str]]

    def __init__(self, page: Page) -> None:
        self.page = page
        self._formulas, self._ruler = self.printer(page.names), TextFormulas(page.names)

    def render(self) -> str:
        blocks = (
            self.display(self._lines(block)) if isinstance(block, list) else self._prose(block)
            for block in self.page.blocks
        )
        return self.document(self._prose(self.page.title), list(blocks))

    def document(self, title: str, blocks: list[str]) -> str:
        raise NotImplementedError

    def display(self, lines: list[tuple[str, str, str]]) -> str:
        """Lines of a label, a relation and terms. A line that goes on has no relation."""
        raise NotImplementedError

    def code(self, text: str) -> str:
        raise NotImplementedError

    def code_label(self, text: str) -> str:
        return text

    def inline(self, formula: str) -> str:
        raise NotImplementedError

    def _formula(self, part: Label | Name | sp.Expr) -> str:
        if isinstance(part, Label):
            return self.labels[part.form].format(*map(self._formulas.formula, part.parts))
        is_name = isinstance(part, Name)
        return self._formulas.spell(part) if is_name else self._formulas.formula(part)

    def _prose(self, prose: Prose) -> str:
        def word(part: str | Code | Label | Name | sp.Expr) -> str:
            if isinstance(part, Code):
                return self.code("".join(x if x.isprintable() else " " for x in part.text))
            return part if isinstance(part, str) else self.inline(self._formula(part))

        return "".join(map(word, prose))

    def _lines(self, display: Display) -> list[tuple[str, str, str]]:
        lines: list[tuple[str, str, str]] = []
        for left, *sides in display:
            label = self.code_label(left.text) if isinstance(left, Code) else self._formula(left)
            is_equation = isinstance(left, Label) and left.form == "equation"
            room, relation = 0, "" if is_equation else "="
            for side in sides:
                width = len(self._ruler.formula(side))
                if width + 3 <= room:
                    *start, written = lines.pop()
                    lines.append((start[0], start[1], f"{written} = {self._formula(side)}"))
                    room -= width + 3
                    continue
                first, *others = [self._formula(side)] if width <= WIDTH else self._broken(side)
                lines += [(label, relation, first), *(("", "", line) for line in others)]
                label, relation, room = "", "=", WIDTH - width
        return lines

    def _broken(self, expr: sp.Expr) -> list[str]:
        if isinstance(expr, Constant) and axes(expr) == MATRIX:
            return self._formula(expr).replace("; ", ";\n ").splitlines()
        lines: list[str] = []
        room = 0
        for term, ruled in zip(self._formulas.terms(expr), self._ruler.terms(expr), strict=True):
            if len(ruled) < room:
                lines[-1] += f" {term}"
            else:
                lines.append(term)
                room = WIDTH + 1
            room -= len(ruled) + 1
        return lines


class TextRenderer(Renderer):
    printer = TextFormulas
    labels: ClassVar[dict[str, str]] = {
        **{"density": "log f({})", "rule": "Φ({}, {})", "score": "S_Φ", "sphere": "S^{}"},
        **{
            "extension": "log f({0}/|{0}|)",
            "system": "W θ = d",
            "equation": "{}:",
            "equality": "{} = {}",
        },
    }

    def document(self, title: str, blocks: list[str]) -> str:
        return "\n\n".join([title, *blocks]).replace("where\n\n", "where\n") + "\n"

    def display(self, lines: list[tuple[str, str, str]]) -> str:
        lengths = [sum(not unicodedata.combining(x) for x in label) for label, *_ in lines]
        return "\n".join(
            f"  {' ' * (max(lengths) - length)}{label} {sign:1} {terms}"
            for length, (label, sign, terms) in zip(lengths, lines, strict=True)
        )

    def inline(self, formula: str) -> str:
        return formula.replace(" ", _NO_BREAK)

    def code(self, text: str) -> str:
        return self.inline(text)

    def _prose(self, prose: Prose) -> str:
        wrapped = textwrap.fill(super()._prose(prose), _PROSE_WIDTH, break_long_words=False)
        return wrapped.replace(_NO_BREAK, " ")


class MathRenderer(Renderer):
    """What LaTeX and Markdown share: formulas in TeX, lined up in one of amsmath's environments."""

    printer = LatexFormulas
    environment: ClassVar[str]
    labels: ClassVar[dict[str, str]] = {
        **{"density": r"\log f({})", "rule": r"\Phi({}, {})", "score": r"S_{{\Phi}}"},
        **{"sphere": "S^{{{}}}", "extension": r"\log f({0}/\|{0}\|)"},
        **{"system": r"W\theta = d", "equation": r"{}\colon", "equality": "{} = {}"},
    }

    def display(self, lines: list[tuple[str, str, str]]) -> str:
        # The terms that vanish share one line, in the place of the last.
        zeros = [line for line in lines if line[0].startswith(r"\mathtt") and line[2] == "0"]
        if len(zeros) > 1:
            first, *others = (label for label, *_ in zeros)
            merged = (first, "=", " = ".join([*others, "0"]))
            lines = [merged if x == zeros[-1] else x for x in lines if x not in zeros[:-1]]
        indent = r"\quad {}"
        body = (f"{label} &{sign or indent} {terms}".lstrip() for label, sign, terms in lines)
        return self.environment.replace("BODY", " \\\\\n".join(body))

    def code_label(self, text: str) -> str:
        return r"\mathtt{" + text.replace("_", r"\_") + "}"

    def inline(self, formula: str) -> str:
        return f"${formula}$"


class LatexRenderer(MathRenderer):
    environment = "\\begin{align*}\nBODY\n\\end{align*}"
    preamble = (
        r"\documentclass{article}",
        r"\usepackage{amsmath}",
        r"\usepackage[margin=1in]{geometry}",
        r"\allowdisplaybreaks",
        r"\pagestyle{empty}",
        r"\setlength{\parindent}{0pt}",
        r"\begin{document}",
        r"\raggedright",
    )

    def document(self, title: str, blocks: list[str]) -> str:
        heading = rf"\subsubsection*{{{title}}}"
        return "\n".join([*self.preamble, heading, *blocks, r"\end{document}", ""])

    def code(self, text: str) -> str:
        def escaped(x: str) -> str:
            if not x.isascii():
                return f"${latex_character(x)}$"
            return x if x.isalnum() or x in " .,:=[]" else rf"\symbol{{{ord(x)}}}"

        return rf"\texttt{{{''.join(map(escaped, text))}}}"


class MarkdownRenderer(MathRenderer):
    environment = "$$\n\\begin{aligned}\nBODY\n\\end{aligned}\n$$"

    def document(self, title: str, blocks: list[str]) -> str:
        return "\n\n".join([f"### {title}", *blocks]) + "\n"

    def code(self, text: str) -> str:
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        padding = " " * (len(fence) > 1)
        return f"{fence}{padding}{text}{padding}{fence}"


class NotebookLatexRenderer(MarkdownRenderer):
    """The formulas alone, for a notebook's LaTeX output, where a document cannot go."""

    def document(self, title: str, blocks: list[str]) -> str:
        pairs = zip(self.page.blocks, blocks, strict=True)
        return "\n".join(text for block, text in pairs if isinstance(block, list))


RENDERERS = {"text": TextRenderer, "latex": LatexRenderer, "markdown": MarkdownRenderer}
