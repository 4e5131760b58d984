"""The two spellings of our notation. SymPy's printers supply numbers and standard functions."""

import re
from typing import Any, ClassVar

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from symscore.algebra import functions
from symscore.algebra.atoms import ROW, Constant, axes
from symscore.printing.names import Name, latex_subscript, text_subscript
from symscore.printing.vectors import VectorPrinter

_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_MOST_PRIMES = 3


class FormulaPrinter(VectorPrinter):
    """What the formats share: the functions that SymPy lacks."""

    def formula(self, expr: sp.Expr) -> str:
        return str(self._print(self.whole(expr)))

    def terms(self, expr: sp.Expr) -> list[str]:
        """The pieces of `expr` between which a line may break."""
        if isinstance(expr, Constant) and axes(expr) == ROW:
            return re.split("(?<=,) ", f"({self._entries(expr.values)})")
        return self.signed_terms(self.whole(expr))

    def is_open(self, expr: sp.Expr) -> bool:
        return isinstance(expr, functions.bessel_ratio) or super().is_open(expr)

    def is_greedy(self, expr: sp.Expr) -> bool:
        return isinstance(expr, functions.bessel_ratio) or super().is_greedy(expr)

    def _call(self, name: str, *arguments: sp.Expr) -> str:
        return self.form("call", name, ", ".join(map(self._print, arguments)))

    def _print_Unknown(self, expr: functions.Unknown) -> str:
        _, orders, *arguments = expr.args
        name = self.spell(self.names[expr])
        if len(orders) == 1 and orders[0] <= _MOST_PRIMES:
            name += self.form("primes").split(",")[int(orders[0])]
        elif any(orders):
            name = self.form("derivative", name, ",".join(map(str, orders)))
        return self._call(name, *arguments)

    def _bessel(self, order: sp.Expr, x: sp.Expr) -> str:
        return self._call(self.form("bessel", self._print(order)), x)

    def _print_log_bessel_i(self, expr: sp.Expr) -> str:
        return self.form("call", self.form("log"), self._bessel(*expr.args))

    def _print_bessel_ratio(self, expr: sp.Expr) -> str:
        order, x = expr.args
        return self.form("over", self._bessel(order + 1, x), self._bessel(order, x))

    def _print_radial_mean(self, expr: sp.Expr) -> str:
        return self._call(self.spell(Name(type(expr).__name__)), *expr.args)

    _print_log_radial_integral = _print_radial_mean

    def _print_exp(self, expr: sp.Expr) -> str:
        return self._call(self.form("exp"), *expr.args)

    def _print_Exp1(self, expr: sp.Expr) -> str:
        return self._call(self.form("exp"), sp.S.One)

    def _print_Abs(self, expr: sp.Expr) -> str:
        return self.form("abs", self._print(expr.args[0]))

    def _print_Float(self, expr: sp.Float) -> str:
        digits, _, exponent = repr(abs(float(expr))).partition("e")
        scale = self.form("scale", self.raised("10", int(exponent))) if exponent else ""
        return self.form("minus") * bool(expr < 0) + digits + scale


class TextFormulas(FormulaPrinter, StrPrinter):
    forms: ClassVar[dict[str, str]] = {
        **{"minus": "−", "times": " ", "over": "{}/{}", "root": "√({})", "scale": "×{}"},
        **{"group": "({})", "entries": "[{}]", "abs": "|{}|", "norm": "|{}|", "dots": "…"},
        **{"transposed": "{}ᵀ", "trace": "tr({})", "det": "det({})", "diag": "diag({})"},
        **{"sigma": "∑", "sum": "{} {}", "ones": "𝟏", "call": "{}({})", "dot": "· {}"},
        **{"primes": ",′,″,‴", "derivative": "{}^({})", "bessel": "I[{}]"},
        **{"log": "log", "exp": "exp", "mean": "mean({})"},
    }

    def spell(self, name: Name) -> str:
        return name.text()

    def subscript(self, text: str, *indices: str) -> str:
        return text + text_subscript(indices)

    def raised(self, text: str, exponent: int) -> str:
        return text + str(exponent).translate(_SUPERSCRIPTS)

    def power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        if exponent.is_Integer:
            return self.raised(self.enclosed(base), int(exponent))
        is_short = exponent.is_Symbol
        above = self._print(exponent) if is_short else self.form("group", self._print(exponent))
        return f"{self.enclosed(base)}^{above}"

    def table(self, rows: list[list[str]]) -> str:
        return "[" + "; ".join(", ".join(row) for row in rows) + "]"

    def _chain(self, *arguments: Any, **options: Any) -> str:
        # A superscript parts two symbols as well as a space does: zᵀA²z.
        return re.sub(r"(?<=[¹²³]) (?=\w+$)", "", super()._chain(*arguments, **options))

    def _print_Rational(self, expr: sp.Rational) -> str:
        return str(expr).replace("-", self.form("minus"))

    _print_Integer = _print_Rational

    def _print_Pi(self, expr: sp.Expr) -> str:
        return "π"

    def _print_Piecewise(self, expr: sp.Piecewise) -> str:
        pieces = (
            self._print(value) + (" otherwise" if test == sp.true else f" if {self._print(test)}")
            for value, test in expr.args
        )
        return "{" + "; ".join(pieces) + "}"

    def _print_Relational(self, expr: sp.Rel) -> str:
        sign = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}.get(expr.rel_op, expr.rel_op)
        return f"{self._print(expr.lhs)} {sign} {self._print(expr.rhs)}"


class LatexFormulas(FormulaPrinter, LatexPrinter):
    forms: ClassVar[dict[str, str]] = {
        **{"minus": "-", "times": r"\, ", "over": r"\frac{{{}}}{{{}}}", "root": r"\sqrt{{{}}}"},
        **{"group": r"\left({}\right)", "entries": r"\left[{}\right]", "dots": r"\dots"},
        **{"abs": r"\left|{}\right|", "norm": r"\left\|{}\right\|", "scale": r" \times {}"},
        **{"transposed": r"{}^{{\top}}", "trace": r"\operatorname{{tr}}\left({}\right)"},
        **{"det": r"\det\left({}\right)", "diag": r"\operatorname{{diag}}\left({}\right)"},
        **{"sigma": r"\sum\nolimits", "sum": "{} {}", "ones": r"\mathbf{{1}}", "dot": r"\cdot {}"},
        **{"mean": r"\operatorname{{mean}}\left({}\right)"},
        **{"call": r"{}\mathopen{{}}\left({}\right)", "primes": ",','','''"},
        **{"derivative": "{}^{{({})}}", "bessel": "I_{{{}}}", "log": r"\log", "exp": r"\exp"},
    }

    def spell(self, name: Name) -> str:
        return name.latex()

    def subscript(self, text: str, *indices: str) -> str:
        return text + latex_subscript(indices)

    def raised(self, text: str, exponent: int) -> str:
        return f"{text}^{{{exponent}}}"

    def power(self, base: sp.Expr, exponent: sp.Expr) -> str:
        above = self._print(exponent)
        if isinstance(base, (TrigonometricFunction, HyperbolicFunction)) and exponent.is_Integer:
            return str(self._print(base, exp=above))
        is_sympys = isinstance(base, sp.Function) and not isinstance(base, functions.RealFunction)
        below = self.form("group", self._print(base)) if is_sympys else self.enclosed(base)
        return f"{below}^{{{above}}}"

    def form(self, name: str, *parts: str) -> str:
        written = super().form(name, *parts)
        # Brackets that grow with every superscript would double the height of most lines.
        is_tall = re.search(r"\\(frac|sum|begin)", written)
        return written if is_tall else re.sub(r"\\left|\\right|\\mathopen\{\}", "", written)

    def stacks(self, above: list[sp.Expr], below: list[sp.Expr]) -> bool:
        is_light = len(above) == 1 and above[0].is_Symbol
        return not (is_light or all(factor.is_Integer for factor in below))

    def _print_AtomicExpr(self, expr: sp.Expr) -> str:
        # π and its like spell themselves, through the method that our printers do not call.
        return str(sp.latex(expr))

    def _print_Piecewise(self, expr: sp.Piecewise) -> str:
        return self.form("group", super()._print_Piecewise(expr))

    def table(self, rows: list[list[str]]) -> str:
        body = r" \\ ".join(" & ".join(row) for row in rows)
        return rf"\left(\begin{{array}}{{{'c' * len(rows[0])}}} {body} \end{{array}}\right)"
