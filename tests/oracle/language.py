"""Run a model file's text on NumPy arrays of jets, with stand-ins for SymPy and symscore."""

import builtins
from types import SimpleNamespace

import mpmath
import numpy as np

from tests.oracle.jets import lift, log, smooth


class Array(np.ndarray):
    def applyfunc(self, function):
        return np.frompyfunc(function, 1, 1)(self)

    def __array_wrap__(self, result, context=None, return_scalar=False):
        return result[()] if result.ndim == 0 else result.view(Array)


def array(values):
    return np.array(values, dtype=object).view(Array)


def _atan2(y, x):
    y, x = lift(y), lift(x)
    turn = (x.value * y - y.value * x) / (x.value * x + y.value * y)
    return smooth(mpmath.atan)(turn) + float(mpmath.atan2(y.value, x.value))


def _eliminate(matrix, right):
    """The determinant and the solution, by Gauss-Jordan. The tests' matrices need no pivoting."""
    rows, determinant = np.column_stack([matrix, right]), 1
    for k in range(len(rows)):
        determinant = determinant * rows[k, k]
        pivot_row = rows[k, k:] * (1 / rows[k, k])
        rows[:, k:] -= np.outer(rows[:, k], pivot_row)
        rows[k, k:] = pivot_row
    return determinant, array(rows[:, len(rows) :].reshape(np.shape(right)))


def radial_integral(order, alpha):
    """∫ rᵏ exp(αr − r²/2) dr over r > 0, by parts from k = 0, with digits to spare."""
    with mpmath.extradps(60 + 6 * order):
        lower = mpmath.sqrt(mpmath.pi / 2) * mpmath.erfc(-alpha / mpmath.sqrt(2))
        lower *= mpmath.exp(alpha**2 / 2)
        upper = 1 + alpha * lower
        for k in range(1, order + 1):
            lower, upper = upper, alpha * upper + k * lower
        return lower


class _Annotation:
    def __getitem__(self, arguments):
        return self


_ELEMENTARY = (
    "exp sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh erf erfc loggamma "
    "sec csc cot sech csch coth asec acsc acot asech acsch acoth"
)
_DOMAINS = (
    "Real Positive Interval Vector UnitVector Symmetric Traceless PositiveDefinite "
    "UnitDeterminant Frame Simplex Many"
)
_SYMPY = SimpleNamespace(
    **{name: smooth(getattr(mpmath, name)) for name in _ELEMENTARY.split()},
    log=log,
    atan2=_atan2,
    Abs=abs,
    Max=max,
    Min=min,
    Piecewise=lambda *pieces: next(value for value, test in pieces if test),
    Rational=lambda a, b: a / b,
    Matrix=array,
    S=SimpleNamespace(One=1, Half=0.5),
)


def run_file(source, d):
    """The file's top-level names."""
    symscore = SimpleNamespace(
        **dict.fromkeys(_DOMAINS.split(), _Annotation()),
        ModelError=ValueError,
        outer=lambda a, b: array(np.outer(a, b)),
        trace=lambda matrix: sum(matrix.diagonal()),
        cross=lambda a, b: array(np.cross(a, b)),
        identity=lambda: array(np.eye(d)),
        det=lambda matrix: _eliminate(matrix, np.zeros((d, 0)))[0],
        solve=lambda matrix, right: _eliminate(matrix, right)[1],
        log_bessel_i=lambda nu, x: smooth(lambda t: mpmath.log(mpmath.besseli(nu, t)))(x),
        log_radial_integral=lambda k, x: smooth(lambda t: mpmath.log(radial_integral(k, t)))(x),
    )
    stand_ins = {"sympy": _SYMPY, "symscore": symscore}

    def load(name, *arguments):
        return stand_ins.get(name) or __import__(name, *arguments)

    names = {"__builtins__": {**vars(builtins), "__import__": load}}
    exec(source, names)
    return names
