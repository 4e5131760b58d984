"""The Python for one operation, with no more brackets than keep the order of evaluation."""

from typing import NamedTuple

from symscore.ir.graph import COMPARISONS, Extent, Node

COMPARISON, SUM, PRODUCT, ATOM = range(4)

_FORMS = {"And": "({} & {})", "Or": "({} | {})", "Abs": "abs({})", "sign": "np.sign({})"}
_FROM_MATH = {
    *("sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh"),
    *("erf", "erfc"),
}
# The rest are in templates/functions, under their own names or these.
_HELPERS = {"Max": "max", "Min": "min", "DampedSinh": "damped_sinh", "DampedCosh": "damped_cosh"}


class Code(NamedTuple):
    text: str
    binding: int = ATOM
    # The same with the opposite sign, if the text starts with a minus that can be dropped.
    negated: "Code | None" = None

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def number(value: float) -> Code:
    text = repr(value).replace("inf", "math.inf").replace("nan", "math.nan")
    return Code(text, PRODUCT, number(-value)) if value < 0 else Code(text)


def length(extent: Extent, d: int | None) -> str:
    if d is not None:
        return str(extent.at(d))
    terms = zip(extent, ("1", "d", "d * d"), strict=True)
    products = [unit if count == 1 else f"{count} * {unit}" for count, unit in terms if count]
    return " + ".join(products).replace(" * 1", "") or "0"


def operation(node: Node, args: list[Code]) -> Code:
    if node.op == "add":
        return _sum(*args)
    if node.op == "mul":
        return _product(*args)
    function = "select" if node.op == "select" else node.data
    texts = [argument.text for argument in args]
    if function in ("frozen", "known_exp"):
        return args[0]
    if function == "reciprocal":
        return Code(f"1.0 / {args[0].within(ATOM)}", PRODUCT)
    if function == "Not":
        return Code(f"(not {args[0].within(ATOM)})")
    if function in COMPARISONS:
        return Code(f"{args[0].within(SUM)} {function} {args[1].within(SUM)}", COMPARISON)
    if function in _FORMS:
        return Code(_FORMS[function].format(*(x.within(ATOM * (len(args) > 1)) for x in args)))
    callee = (
        f"math.{function}" if function in _FROM_MATH else f"_{_HELPERS.get(function, function)}"
    )
    return Code(f"{callee}({', '.join(texts)})")


def _sum(a: Code, b: Code) -> Code:
    # Addition commutes exactly, so the order is free to save a bracket or a minus sign.
    if (b.binding == SUM != a.binding) or (a.negated and not b.negated):
        a, b = b, a
    if b.negated:
        return Code(f"{a.within(SUM)} - {b.negated.within(PRODUCT)}", SUM)
    return Code(f"{a.within(SUM)} + {b.within(PRODUCT)}", SUM)


def _product(a: Code, b: Code) -> Code:
    if a.negated or b.negated:
        positive = _product(a.negated or a, b.negated or b)
        if a.negated and b.negated:
            return positive
        return Code(f"-{positive.within(PRODUCT)}", PRODUCT, positive)
    if a.text == "1.0":
        return b
    if b.binding == PRODUCT != a.binding:
        a, b = b, a
    return Code(f"{a.within(PRODUCT)} * {b.within(ATOM)}", PRODUCT)
