"""The usual mistakes in a model file: catching the silent ones, and wording all of them."""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import sympy as sp

from symscore.algebra.atoms import P, symbols_in
from symscore.errors import SymscoreError
from symscore.language.arrays import NotAScalar
from symscore.language.expressions import check_exponent

_LIBRARIES = {"mpmath", "numpy", "scipy", "sympy", "symscore"} | sys.stdlib_module_names

_BRANCH = (
    "Python cannot branch on a symbol (if, ==, and, or, min, max); "
    "use sp.Piecewise, sp.Min or sp.Max, or a keyword-only argument"
)
_ELEMENTWISE = "takes a scalar; for each entry of a vector, write v.applyfunc(sp.exp) or the like"
_HINTS = {
    r"truth value of Relational": _BRANCH,
    r"no callable (\w+) method": r"NumPy's \1 does not work on symbols; use SymPy's",
    r"ufunc": f"NumPy's functions do not work on symbols; use SymPy's, which {_ELEMENTWISE}",
    r"Cannot convert expression to float|must be real number": (
        "a function from math or NumPy was given a symbol; use SymPy's, such as sp.exp"
    ),
    r"cannot be interpreted as an integer|Cannot convert symbols to int": (
        "a count or an index must be a number, not a symbol; "
        "use a keyword-only argument, or fix the dimension with a line such as p = 2"
    ),
    r"for \^:": "a power is written ** in Python, not ^",
    r"'(Tensor|Stack|_Columns)' object has no attribute '(\w+)'": (
        r"vectors and matrices have no .\2; they have @, .T, .sum() and .applyfunc(), "
        "and symscore has outer, trace, cross, det and solve"
    ),
    r"'(Tensor|Stack|_Columns)' object does not support item": (
        "vectors and matrices cannot be changed in place; build a list of the entries"
    ),
    r"'Domain' object is not subscriptable": (
        "only Interval, Frame, Simplex and Many take [...]; a line such as p = 2 fixes a length"
    ),
    r"for @:": "wrong shape: @ needs a vector or matrix on each side; use * to scale",
    r"'(Symbol|Total|Entry|Add|Mul)' object (is not (subscript|iter)able|has no attribute)": (
        "wrong shape: a scalar is used as an array; a parameter with no annotation is a scalar"
    ),
}


def is_users_code(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES


def explain(error: BaseException) -> str:
    if isinstance(error, SymscoreError):
        return str(error)
    if isinstance(error, NotAScalar):
        return f"wrong shape: a SymPy function {_ELEMENTWISE}"
    if isinstance(error, RecursionError):
        return "the expression is nested too deeply"
    text = error.msg if isinstance(error, SyntaxError) else " ".join(str(error).split())
    for pattern, hint in _HINTS.items():
        if match := re.search(pattern, text):
            return match.expand(hint)
    return f"{type(error).__name__}: {text}"


@contextmanager
def guarded_symbols(p_is_open: bool) -> Iterator[None]:
    """Make `if x:`, `x == 1` and `p in {1, 2}` errors in the user's code, on this thread.

    SymPy answers them without complaint, which would trace one branch and give a wrong kernel.
    Every other caller gets SymPy's own answer. A huge power is refused before SymPy works it out.
    """
    thread = threading.get_ident()

    def guard(name: str) -> Callable[..., Any]:
        original = getattr(sp.Expr, name, lambda _: True)

        def guarded(*operands: Any) -> Any:
            if threading.get_ident() == thread:
                if name == "__pow__":
                    check_exponent(operands[1])
                elif is_users_code(sys._getframe(1)) and _is_branch(name, operands):
                    raise SymscoreError(_BRANCH)
            return original(*operands)

        return guarded

    names = ("__eq__", "__ne__", "__bool__", "__pow__", *["__hash__"] * p_is_open)
    own = {name: vars(sp.Expr).get(name) for name in names}
    for name in names:
        setattr(sp.Expr, name, guard(name))
    try:
        yield
    finally:
        for name, original in own.items():
            if original:
                setattr(sp.Expr, name, original)
            else:
                delattr(sp.Expr, name)


def _is_branch(method: str, operands: tuple[Any, ...]) -> bool:
    symbols = set().union(*(symbols_in(x) for x in operands if isinstance(x, sp.Expr)))
    # Other symbols are rightly the keys of a dict, as in `.subs({a: 1})`.
    return symbols == {P} if method == "__hash__" else bool(symbols)
