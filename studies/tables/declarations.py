"""What the researcher says about a table. The command line and the admin both write it as text."""

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from cogsite.common.wording import flag
from cogsite.errors import InputError
from studies.tables.text import clean_cell, header_key
from studies.tables.wanted import IGNORE

EVERY = ""
"""In place of an attribute's name: all that have no entry of their own."""


class Option(NamedTuple):
    label: str
    form: str
    about: str


OPTIONS = {
    "sheet": Option("Sheet", "NAME", "The workbook’s sheet that holds the table."),
    "header_line": Option("Header line", "N", "The line that names the columns."),
    "layout": Option("Layout", "NAME", "What a row and a column stand for."),
    "column": Option("Columns", "HEADER=ROLE", "A column’s role, as in Q1_*=ignore. * stands for any text."),
    "ignore": Option("Columns", "HEADER", "A column to leave out. * stands for any text."),
    "scale": Option("Scale", "[ATTRIBUTE=]LOW..HIGH", "The scale’s ends, as in 1..7 or depth=0..100."),
    "no_answer": Option("Codes for no answer", "[ATTRIBUTE=]CODE", "As in -99, or beauty=99."),
    "answer": Option("Answers in words", "WORDS=NUMBER", "What an answer counts as, as in Agree=4."),
    "decimal": Option("Decimal mark", "point|comma", "Needed only where 1,234 is ambiguous."),
    "keep_rows": Option("Use only rows where", "HEADER=VALUE", "Rows that count, as in Status=APPROVED."),
    "drop_rows": Option("Leave out rows where", "HEADER=VALUE", "Rows that do not, as in task=practice."),
    "drop_lines": Option("Leave out lines", "LINES", "Lines that do not count, as in 2,42-43."),
    "keep_lines": Option("Lines that are data", "LINES", "Lines that only look like totals or averages."),
}
_NUMBER = r"[+-]?\d+(?:\.\d+)?"
_SCALE = re.compile(rf"({_NUMBER})\s*(?:\.\.|to|[-:\N{{EN DASH}}])\s*({_NUMBER})")
_LINES = re.compile(r"(\d{1,9})(?:\s*[-\N{EN DASH}]\s*(\d{1,9}))?")

Spans = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Declarations:
    sheet: str | None = None
    header_line: int | None = None
    layout: str | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    """From a header, or a pattern with *, to a role or IGNORE."""
    scales: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    no_answer: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Like `scales`, by attribute or EVERY."""
    answers: Mapping[str, float] = field(default_factory=dict)
    decimal: str | None = None
    keep_rows: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    drop_rows: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    drop_lines: Spans = ()
    keep_lines: Spans = ()

    @classmethod
    def parse(cls, texts: Mapping[str, Sequence[str]]) -> "Declarations":
        """From the entries given for each of OPTIONS."""
        given = {option: [clean_cell(text) for text in texts.get(option, ())] for option in OPTIONS}
        last = {option: entries[-1] if entries else None for option, entries in given.items()}
        if (line := last["header_line"]) and not re.fullmatch(r"[1-9]\d{0,8}", line):
            raise _unreadable("header_line", line)
        if last["decimal"] not in (None, "point", "comma"):
            raise _unreadable("decimal", str(last["decimal"]))
        roles = dict(_pair("column", text) for text in given["column"])
        return cls(
            sheet=last["sheet"],
            header_line=int(line) if line else None,
            layout=last["layout"],
            roles=roles | dict.fromkeys(given["ignore"], IGNORE),
            scales=dict(map(_scale, given["scale"])),
            no_answer=_grouped([pair for text in given["no_answer"] for pair in _codes(text)]),
            answers=dict(map(_answer, given["answer"])),
            decimal=last["decimal"],
            keep_rows=_grouped([_pair("keep_rows", text) for text in given["keep_rows"]]),
            drop_rows=_grouped([_pair("drop_rows", text) for text in given["drop_rows"]]),
            drop_lines=_spans("drop_lines", given["drop_lines"]),
            keep_lines=_spans("keep_lines", given["keep_lines"]),
        )

    def to_stored(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Declarations":
        return msgspec.convert(stored, cls)

    def scale_of(self, attribute: str) -> tuple[float, float] | None:
        own = (ends for name, ends in self.scales.items() if name and is_about(name, attribute))
        return next(own, self.scales.get(EVERY))


def is_about(declared_name: str, attribute: str) -> bool:
    return header_key(declared_name) == header_key(attribute)


def how(option: str, example: str) -> str:
    """The way to declare this, in brackets: the flag for a command's user, and the field in the admin."""
    joint = "=" if example.startswith("-") else " "
    typed = flag(f"{flag_of(option)}{joint}{shlex.quote(example)}")
    if option in ("column", "ignore"):
        role = example.rpartition("=")[2] if option == "column" else IGNORE
        return typed or f" (choose {'its role' if role == 'ROLE' else f'“{role}”'} above that column)"
    return typed or f" (under “{OPTIONS[option].label}”, give {example})"


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def _unreadable(option: str, text: str) -> InputError:
    label, form, about = OPTIONS[option]
    return InputError(f"{label}{flag(flag_of(option))}: “{text}” is not of the form {form}. {about}")


def _pair(option: str, text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name.strip():
        raise _unreadable(option, text)
    return name.strip(), value.strip()


def _about_attribute(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    return name.strip(), value.strip().replace("\N{MINUS SIGN}", "-")


def _codes(text: str) -> list[tuple[str, str]]:
    """Numbers may be listed, as in "-99, -77". Words may have commas of their own."""
    attribute, value = _about_attribute(text)
    listed = re.split(r"[,;]?\s+|;|,(?=-)", value)
    return [
        (attribute, code) for code in (listed if all(re.fullmatch(_NUMBER, c) for c in listed) else [value])
    ]


def _grouped(pairs: list[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    groups: dict[str, tuple[str, ...]] = {}
    for name, value in pairs:
        groups[name] = (*groups.get(name, ()), value)
    return groups


def _scale(text: str) -> tuple[str, tuple[float, float]]:
    attribute, ends = _about_attribute(text)
    if not (match := _SCALE.fullmatch(ends)) or not float(match[1]) < float(match[2]) < math.inf:
        raise _unreadable("scale", text)
    return attribute, (float(match[1]), float(match[2]))


def _answer(text: str) -> tuple[str, float]:
    words, number = _pair("answer", text)
    if not re.fullmatch(_NUMBER, number):
        raise _unreadable("answer", text)
    return words, float(number)


def _spans(option: str, texts: list[str]) -> Spans:
    spans = []
    for text in texts:
        for part in text.split(","):
            if not (match := _LINES.fullmatch(part.strip())) or int(match[2] or match[1]) < int(match[1]):
                raise _unreadable(option, text)
            spans.append((int(match[1]), int(match[2] or match[1])))
    return tuple(spans)
