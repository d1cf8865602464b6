"""Cut a model's text into statements, setting aside comments and the R code that wraps it."""

import re
from dataclasses import dataclass

from analysis.fusion.stats.syntax.formulas import NAME

_PLAIN_SIGNS = str.maketrans(
    "\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}“”"
    "\N{MINUS SIGN}\N{TILDE OPERATOR}\N{SMALL TILDE}\N{ASTERISK OPERATOR}",
    "''\"\"-~~*",
)
"""Text copied from a word processor or a paper has these."""
_OPENING = re.compile(rf"""(?:\s|[#!].*|library\(lavaan\);?)*+(?:{NAME.pattern}\s*(?:<-|=)\s*)?(['"])""")
_QUOTED_MODIFIER = re.compile(r"""\(\s*(['"])[^'"\n]*\1\s*\)|(['"])[\w.]+\2\s*\*""")
_UNFINISHED, _CONTINUING = tuple("+-*/^~=(?"), tuple("+-*/^)")


@dataclass(frozen=True)
class Statement:
    line: int
    start: int
    text: str
    """As long as its part of the whole text, so that a place in one is a place in the other."""


class WrappingError(ValueError):
    def __init__(self, text: str, place: int, problem: str) -> None:
        super().__init__(problem)
        self.line = text.count("\n", 0, place) + 1


def statements(text: str) -> list[Statement]:
    """A statement ends with its line or at a semicolon, unless a sign or a bracket carries it on."""
    code = _code(text)
    spans: list[tuple[int, int]] = []
    for part in re.finditer(r"[^;\s](?:[^;\n]*[^;\s])?", code):
        if spans and (part[0].startswith(_CONTINUING) or code.endswith(_UNFINISHED, *spans[-1])):
            spans[-1] = spans[-1][0], part.end()
        else:
            spans.append(part.span())
    return [
        Statement(code.count("\n", 0, start) + 1, start, re.sub(r"[\s;]", " ", code[start:end]))
        for start, end in spans
    ]


def _code(text: str) -> str:
    """The text with spaces in place of everything that is not part of the model."""
    text = "".join(
        line.ljust(len(whole) - 1) + "\n"
        for line, whole in zip(text.splitlines(), f"{text}\n".splitlines(keepends=True), strict=False)
    ).translate(_PLAIN_SIGNS)
    if not (opening := _OPENING.match(text)):
        return _blanked(r"[#!].*", text)
    quote, start = opening[1], opening.end()
    if quote not in text[start:]:
        raise WrappingError(text, start, f"the quote {quote} is never closed.")
    # Within R's quotes, a backslash and n end a line, and a quote may have a backslash before it.
    code = _blanked(r"""[#!].*?(?=\\n|\n)|\\(?=['"])""", _spaces(opening) + text[start:]).replace(r"\n", "; ")
    end = _QUOTED_MODIFIER.sub(_spaces, code).find(quote)
    if end < 0:
        # The closing quote followed a comment on its line.
        return code
    if rest := re.compile(r"[^;\s].*").search(code, end + 1):
        raise WrappingError(
            code,
            rest.start(),
            f"“{rest[0].strip()[:60]}” stands after the closing quote. R code is not run and its options "
            "would not apply, so take it out.",
        )
    return code[:end]


def _blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, _spaces, text)


def _spaces(found: re.Match[str]) -> str:
    return re.sub(r".", " ", found[0])
