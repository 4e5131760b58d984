"""How symbols are spelled. No two different things on one page are ever spelled alike."""

import itertools
import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy.core.alphabets import greeks

from symscore.algebra.atoms import FREE_U, H, U, subexpressions
from symscore.algebra.functions import Unknown
from symscore.language.model import PILOT

# TeX has commands for just those Greek letters that do not look like Latin ones.
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega".split()  # noqa: SIM905
_GREEK = {
    name: unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mbda', 'mda')}"
    )
    for name in [*greeks, *_CAPITALS]
    if name != "omicron"
}
_COMMANDS = {letter: f"\\{name}" for name, letter in _GREEK.items()}
_SUBSCRIPTS = str.maketrans("0123456789+-ijklmnp", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₗₘₙₚ")
_SPARE_LETTERS = "abcdhqvwxyαγδζξψωBCDEFJKLNQRTVXY"
_OWN = {U: "u", FREE_U: "u", H: "H"}


@dataclass(frozen=True)
class Name:
    stem: str
    subscripts: tuple[str, ...] = ()
    hat: bool = False
    tilde: bool = False

    def sub(self, *subscripts: object) -> "Name":
        return replace(self, subscripts=(*self.subscripts, *map(str, subscripts)))

    def text(self) -> str:
        accents = "\N{COMBINING TILDE}" * self.tilde + "\N{COMBINING CIRCUMFLEX ACCENT}" * self.hat
        return unicodedata.normalize("NFC", self.stem + accents) + text_subscript(self.subscripts)

    def latex(self) -> str:
        body = _COMMANDS.get(self.stem) or "".join(map(latex_character, self.stem))
        if self.stem not in _COMMANDS and len(body) > 1:
            body = rf"\mathit{{{body}}}"
        body = rf"\tilde{{{body}}}" if self.tilde else body
        body = rf"\hat{{{body}}}" if self.hat else body
        return body + latex_subscript(self.subscripts)


def text_subscript(indices: tuple[str, ...]) -> str:
    joined = _joined(indices)
    is_small = all(ord(x) in _SUBSCRIPTS or x == "," for x in joined)
    return joined.translate(_SUBSCRIPTS) if is_small else f"[{joined}]"


def latex_subscript(indices: tuple[str, ...]) -> str:
    return f"_{{{_joined(indices)}}}" if indices else ""


def _joined(indices: tuple[str, ...]) -> str:
    return ("" if all(x.isalpha() for x in indices) else ",").join(indices)


def latex_character(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    if character in _COMMANDS:
        return f"{{{_COMMANDS[character]}}}"
    return r"\_" if character == "_" else rf"\langle {ord(character):X}\rangle "


class Names:
    """The spellings for one page. The user's names come first, and ours step aside."""

    def __init__(self, exprs: Iterable[sp.Basic], verbatim: bool = False) -> None:
        parts = subexpressions(*exprs)
        keys = {_key(part) for part in parts if _is_users(part)}
        self._names: dict[Hashable, Name] = {}
        self._taken = {Name("Φ"), *([Name("π")] if sp.pi in parts else [])}
        # A subscript on one of these letters would read as an entry of a vector or a stack.
        whole = {*"zuHp", *(_letter(stem) for stem, _ in keys)}
        for key in sorted(keys, key=lambda key: (len(key[0]), key)):
            self._claim(key, _spellings(key[0], whole, verbatim))

    def __getitem__(self, part: sp.Symbol | Unknown) -> Name:
        if part in _OWN:
            return self.own(_OWN[part])
        if (key := _key(part)) not in self._names:
            self._claim(key, _spellings(key[0], set(), verbatim=True))
        if isinstance(part, Unknown):
            return self._names[key]
        name = self._names[key].sub(*re.findall(r"\[(\d+)\]", part.name))
        return replace(name, hat=part.name.startswith(f"{PILOT}."))

    def own(self, letter: str) -> Name:
        """One of our fixed letters, such as u or I, with a tilde if the user has it."""
        return self._claim(letter, self._free([Name(letter), Name(letter, tilde=True)]))

    def fresh(self, wishes: str = "", key: Hashable = None) -> Name:
        """A letter not yet in use, one of `wishes` if possible; the same again for one `key`."""
        return self._claim(key or object(), self._free(map(Name, wishes + _SPARE_LETTERS)))

    def bind(self, symbol: sp.Symbol, name: Name) -> None:
        self._names[_key(symbol)] = name

    def _free(self, wishes: Iterable[Name]) -> Iterator[Name]:
        used = {(name.stem, name.tilde) for name in self._taken}
        numbered = (Name(f"t{k}") for k in itertools.count(1))
        return (x for x in itertools.chain(wishes, numbered) if (x.stem, x.tilde) not in used)

    def _claim(self, key: Hashable, spellings: Iterator[Name]) -> Name:
        if key not in self._names:
            self._names[key] = next(name for name in spellings if name not in self._taken)
            self._taken.add(self._names[key])
        return self._names[key]


def _is_users(part: sp.Basic) -> bool:
    is_symbol = isinstance(part, sp.Symbol) and not isinstance(part, sp.Dummy)
    return isinstance(part, Unknown) or (is_symbol and part not in _OWN)


def _key(part: sp.Symbol | Unknown) -> tuple[str, int]:
    """What tells a name from the others: `mu[0]`, `mu[1]` and `pilot.mu[0]` share one."""
    if isinstance(part, Unknown):
        return part.args[0].name, -1
    stem = re.sub(r"\[\d+\]", "", part.name.removeprefix(f"{PILOT}."))
    return stem, getattr(part, "dummy_index", 0)


def _letter(stem: str) -> str:
    stem = stem.rstrip("_") or stem
    return _GREEK.get("lambda" if stem == "lamda" else stem, stem)


def _spellings(stem: str, whole: set[str], verbatim: bool) -> Iterator[Name]:
    # Parameters are identifiers, but an undefined function may be called anything.
    stem = "".join(x if f"_{x}".isidentifier() else "_" for x in stem) or "_"
    if not verbatim:
        numbered = re.fullmatch(r"([^\W\d_]+)_?([0-9]+)", stem)
        if numbered and len(letter := _letter(numbered[1])) == 1 and letter not in whole:
            yield Name(letter, (numbered[2],))
        if len(letter := _letter(stem)) == 1 and (letter == stem or letter not in "zuHp"):
            yield Name(letter)
    yield from (Name(stem + "_" * k) for k in itertools.count())
