"""Read a text page back as a person would, and work out its formulas with NumPy.

Vectors are columns, a stack is a list, and symbols side by side are multiplied as matrices.
"""

import operator
import re
from functools import partial, reduce

import mpmath
import numpy as np

from tests.oracle.language import radial_integral

_PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻₀₁₂₃₄₅₆₇₈₉₋ᵢⱼₖₗₘₙₚ", "0123456789-0123456789-ijklmnp")
_NAME = r"[A-Za-zÀ-ſΑ-ω_][A-Za-z0-9_\u0302\u0303]*"
_LOWERED = r"(?:[₀-₉₋ᵢⱼₖₗₘₙₚ]|,(?! ))+"
_NEXT_FACTOR = r" (?![-+−≤≥<>&]|\| |if |otherwise)(· )?|(?=[^\s)\]}|,;])"
_RELATIONS = {"≤": operator.le, "≥": operator.ge, "<": operator.lt, ">": operator.gt}
_FUNCTIONS = {
    **{"tr": np.trace, "det": np.linalg.det, "mean": lambda x: x, "Max": max, "Min": min},
    "diag": lambda v: np.diag(v[:, 0]),
    "Heaviside": lambda x: float(x > 0),
    "log_radial_integral": lambda k, x: float(mpmath.log(radial_integral(int(k), mpmath.mpf(x)))),
    "radial_mean": lambda k, x: float(
        radial_integral(int(k) + 1, mpmath.mpf(x)) / radial_integral(int(k), mpmath.mpf(x))
    ),
}


def rows_of(page):
    """Each row of formulas as a list of its sides, of which the first is the label."""
    rows = []
    for line in page.splitlines():
        if line.startswith("  ") and (line := line.strip())[0] in "=+−" and line[1] == " ":
            rows[-1] += f" {line}"
        elif rows and rows[-1].endswith((",", ";")):
            rows[-1] += f" {line.strip()}"
        elif " = " in line or re.match(r"\S+:   ", line):
            rows += [line.replace(":   ", ": = ")] * (not line.startswith(("The ", "W θ")))
    return [row.split(" = ") for row in rows]


class Reading:
    """`known` holds z, p and the parameters by their printed names; the page defines the rest."""

    def __init__(self, page, known):
        self.rows, self.known = rows_of(page), dict(known)
        self._meanings = {label: sides[-1] for label, *sides in self.rows}
        size = len(known["z"])
        self._standard = {"I": np.eye(size), "δ": np.eye(size), "𝟏": np.ones((size, 1))}
        self._standard |= {"e": [x[:, None] for x in np.eye(size)], "π": np.pi}

    def value(self, text):
        parser = _Parser(text, self)
        result = parser.sum()
        assert not parser.rest, f"cannot read {parser.rest!r} in {text!r}"
        return result({"p": len(self.known["z"]) - 1})

    def lookup(self, name):
        if name not in self.known and name in self._meanings:
            self.known[name] = self.value(self._meanings[name])
        return self.known.get(name, self._standard.get(name))


class _Parser:
    """Each method reads one construct, and returns its value as a function of the indices."""

    def __init__(self, text, reading):
        self.rest, self.reading = text, reading
        self.entries = range(len(reading.known["z"]))

    def take(self, pattern):
        if found := re.match(pattern, self.rest):
            self.rest = self.rest[found.end() :]
        return found and found[0]

    def until(self, closing, read=None):
        inside = (read or self.sum)()
        assert self.take(re.escape(closing)), f"expected {closing} before {self.rest!r}"
        return inside

    def several(self, separator=", ", read=None):
        items = [(read or self.sum)()]
        while self.take(separator):
            items.append((read or self.sum)())
        return items

    def sum(self):
        terms = [(-1 if self.take("−") else 1, self.product())]
        while sign := self.take(" [+−] "):
            terms.append((1 if "+" in sign else -1, self.product()))
        return lambda at: reduce(_plus, (sign * term(at) for sign, term in terms))

    def product(self):
        factors = [self.factor()]
        while True:
            if self.take("/"):
                factors.append(_then(self.factor(), lambda x: 1 / x))
            elif self.take(_NEXT_FACTOR) is not None:
                factors.append(self.factor())
            else:
                return lambda at: reduce(_times, (factor(at) for factor in factors))

    def factor(self):
        if self.take("∑"):
            index, body = self.take(". ")[0].translate(_PLAIN), self.product()
            return lambda at: sum(body(at | {index: k}) for k in self.entries)
        value = self.primary()
        while True:
            if raised := self.take("⁻?[⁰¹²³⁴-⁹]+"):
                value = _both(_power, value, _fixed(int(raised.translate(_PLAIN))))
            elif self.take("ᵀ"):
                value = _then(value, np.transpose)
            elif self.take(r"\^"):
                value = _both(operator.pow, value, self.primary())
            elif lowered := self.take(_LOWERED):
                value = _both(partial(_index, lowered), value, lambda at: at)
            else:
                return value

    def primary(self):
        if number := self.take(r"[0-9.]+"):
            scale = self.factor() if self.take("×") else lambda at: 1
            return lambda at: float(number) * scale(at)
        if self.take(r"√\("):
            return _then(self.until(")"), np.sqrt)
        if self.take(r"\("):
            items = self.until(")", self.several)
            return items[0] if len(items) == 1 else lambda at: np.array([[x(at)] for x in items])
        if self.take(r"\|"):
            return _then(self.until("|"), np.linalg.norm)
        if self.take(r"\["):
            return self.array()
        if self.take("{"):
            pieces = self.until("}", lambda: self.several("; ", self.piece))
            return lambda at: next(value for value, test in pieces if test(at))(at)
        if self.take(r"I\["):
            order, x = self.until("]("), self.until(")")
            return lambda at: float(mpmath.besseli(order(at), x(at)))
        return self.named()

    def array(self):
        rows = self.until("]", lambda: self.several("; ", self.several))
        if len(rows) > 1:
            return lambda at: np.array([[x(at) for x in row] for row in rows])
        i, *j = self.take(_LOWERED).translate(_PLAIN)
        columns = [{j[0]: k} for k in self.entries] if j else [{}]
        return lambda at: np.array(
            [[rows[0][0](at | {i: k} | column) for column in columns] for k in self.entries]
        )

    def piece(self):
        value = self.sum()
        if self.take(" otherwise"):
            return value, lambda at: True
        self.take(" if ")
        left, relation, right = self.sum(), self.take(" . ").strip(), self.sum()
        return value, lambda at: _RELATIONS[relation](left(at), right(at))

    def named(self):
        name = self.take(f"𝟏|{_NAME}[′″]?")
        assert name, f"cannot read {self.rest!r}"
        if self.take(r"\("):
            arguments = self.until(")", self.several)
            function = self.reading.known.get(name) or _FUNCTIONS.get(name)
            function = function or (lambda *x: float(getattr(mpmath, name)(*x)))
            return lambda at: function(*(x(at) for x in arguments))
        # A subscript may be part of the name, as in r₀.
        digits = re.match("[₀-₉]*", self.rest)[0]
        if digits and self.reading.lookup(name + digits) is not None:
            name += self.take("[₀-₉]+")
        value = self.reading.lookup(name)
        assert value is not None, f"{name} is not defined"
        return _fixed(value)


def _then(value, function):
    return lambda at: function(value(at))


def _both(function, a, b):
    return lambda at: function(a(at), b(at))


def _fixed(value):
    return lambda at: value


def _plus(a, b):
    assert np.shape(a) == np.shape(b), "a sum of unlike shapes"
    return a + b


def _times(a, b):
    product = a @ b if np.ndim(a) and np.ndim(b) else a * b
    return product.item() if np.shape(product) == (1, 1) else product


def _power(x, k):
    return np.linalg.matrix_power(x, k) if np.ndim(x) else x**k


def _index(lowered, value, at):
    for index in re.findall(r"p-\d+|\d+|[a-z]", lowered.translate(_PLAIN)):
        letter, _, back = index.partition("-")
        value = value[int(index) if index.isdigit() else at[letter] - int(back or 0)]
        value = value.item() if np.shape(value) == (1,) else value
    return value
