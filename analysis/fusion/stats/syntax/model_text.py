"""Read and write models in a subset of lavaan's syntax. The text is only matched, never evaluated."""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from analysis.fusion.stats.syntax.formulas import NAME, NUMBER, Formula
from analysis.fusion.stats.syntax.statements import Statement, WrappingError, statements
from cogsite.errors import InputError

LOADING, PATH, COVARIANCE, INTERCEPT, DEFINITION, EQUALITY = "=~", "~", "~~", "~1", ":=", "=="
MAX_CHARACTERS, MAX_RELATIONS = 20_000, 400

_OPERATOR = re.compile(r"""(=\s*~|~\s*~|~|:\s*=|==)(?![^()'"]*['"]\s*\))""")
_MODIFIER = (
    rf"""(?:[+-]?\s*{NUMBER}|['"]{NAME.pattern}['"]|(?:{NAME.pattern}\s*)?\((?:[^()]|\([^()]*\))*\)"""
    rf"|{NAME.pattern})\s*[*?]"
)
_TERM = re.compile(rf"\s*(?P<modifiers>(?:{_MODIFIER}\s*)*+)(?P<name>{NAME.pattern}|[01])\s*(?P<more>\+|\Z)")
_FORMS = "Write factor =~ a + b, outcome ~ a + b, or a ~~ b, with 0.5*a to fix a value."
_UNSUPPORTED = {
    r"<-": "R code is not run. Give only the model, alone or as in model <- '...'",
    r"<\s*~": "composites (<~) are not supported",
    r"~\*~": "scaling factors (~*~) are not supported",
    r"\|": "thresholds (|) are not supported",
    r"[<>]": "inequality constraints (< and >) are not supported",
    r"^(?:group|level|block|class)\s*:(?!\s*=)": "groups and levels are not supported",
    r"(?<![\w.])c\s*\(": "values for several groups, c(), are not supported",
    r"(?<![\w.])efa\s*\(": "exploratory blocks, efa(), are not supported",
    r"^[^~]*~.*\w\s*:\s*\w": "interactions (:) are not supported. Add the product to the table as a column",
    r"(?<![\w.])\.p[0-9]+\.": "automatic labels such as .p2. are not supported. Write a label, as in b*x",
}


class ModelError(InputError):
    """A model that gives no result. `status` is the kind of reason, and the message explains it."""

    def __init__(self, status: str, explanation: str, negative_variances: Sequence[str] = ()) -> None:
        super().__init__(explanation)
        self.status, self.negative_variances = status, list(negative_variances)


@dataclass(frozen=True)
class Relation:
    """A parameter, or with := and == a formula. An intercept has no `rhs`."""

    lhs: str
    op: str
    rhs: str
    value: float | None = None
    freed: bool = False
    """Marked NA*, which frees a factor's first loading."""
    label: str = ""
    """Parameters that share one are equal. From equal(), it can be another's relation, such as "a ~ b"."""
    start: float | None = None
    line: int = field(default=0, compare=False)

    def __str__(self) -> str:
        return f"{self.lhs} {self.op} {self.rhs}".strip()

    @property
    def is_formula(self) -> bool:
        return self.op in (DEFINITION, EQUALITY)

    @property
    def names(self) -> list[str]:
        """The attributes and factors that it concerns."""
        return [] if self.is_formula else [name for name in (self.lhs, self.rhs) if name]

    @property
    def cell(self) -> tuple[bool, str, str]:
        """Whether it is an arrow, then its target and its source. No two parameters may share these."""
        if self.op == COVARIANCE:
            return False, min(self.lhs, self.rhs), max(self.lhs, self.rhs)
        return (True, self.rhs, self.lhs) if self.op == LOADING else (True, self.lhs, self.rhs)


def name_key(name: str) -> str:
    """What is left of a name once case, spaces and punctuation are set aside."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def parse_model(text: str, attributes: Sequence[str]) -> list[Relation]:
    """The relations in `text`, with attributes spelled as in `attributes` whatever their case."""
    written = _written(text)
    for relation in written:
        if relation.op == LOADING and relation.lhs in attributes:
            raise mistyped(
                relation.line, f"“{relation.lhs}” is an attribute, so a factor needs another name."
            )
    factors = [relation.lhs for relation in written if relation.op == LOADING]

    def spelled(relation: Relation) -> Relation:
        lhs, rhs = (
            name and _known(name, attributes, factors, relation.line) for name in (relation.lhs, relation.rhs)
        )
        label = str(spelled(other)) if (other := named_parameter(relation)) else relation.label
        return replace(relation, lhs=lhs, rhs=rhs, label=label)

    parameters: dict[tuple[bool, str, str], Relation] = {}
    for relation in (spelled(each) for each in written if not each.is_formula):
        if relation.lhs == relation.rhs and relation.op != COVARIANCE:
            raise mistyped(relation.line, f"“{relation.lhs}” is on both sides of {relation.op}.")
        if relation.lhs == relation.rhs and (relation.value or 0) < 0:
            raise mistyped(relation.line, f"the variance of “{relation.lhs}” cannot be fixed below zero.")
        if parameters.setdefault(relation.cell, relation) is not relation:
            raise mistyped(relation.line, f"{relation} is already in the model.")
    formulas = [relation for relation in written if relation.is_formula]
    _check_labels(formulas, {relation.label for relation in written if relation.label})
    return [*parameters.values(), *formulas]


def named_parameter(relation: Relation) -> Relation | None:
    """The parameter that its equal() names, if that holds a relation and not a label."""
    if "~" not in relation.label:
        return None
    named = list(_relations(relation.line, relation.label))
    if len(named) > 1 or named[0].label or named[0].is_formula:
        raise mistyped(relation.line, 'equal() takes one parameter, as in equal("f =~ a").')
    return named[0]


def write_model(factors: Mapping[str, Sequence[str]], outcome: str | None) -> str:
    """Text for factors with their attributes, and paths to `outcome` from all the others."""
    lines = [f"{factor} {LOADING} {' + '.join(attributes)}" for factor, attributes in factors.items()]
    if outcome and (predictors := [factor for factor in factors if factor != outcome]):
        lines += ["", f"{outcome} {PATH} {' + '.join(predictors)}"]
    return "\n".join(lines) + "\n"


def attributes_as_written(text: str) -> list[str]:
    relations = _written(text)
    factors = {relation.lhs for relation in relations if relation.op == LOADING}
    return [name for relation in relations for name in relation.names if name not in factors]


def rename_factors(text: str, names: Mapping[str, str], attributes: Sequence[str]) -> str:
    """Give factors new names, leaving the layout, the labels and the comments as they are."""
    factors = {relation.lhs for relation in parse_model(text, attributes) if relation.op == LOADING}
    for old, new in names.items():
        if old not in factors:
            raise InputError(f"The model has no factor named “{old}”.")
        if not NAME.fullmatch(new):
            raise InputError(f"“{new}” cannot name a factor. Start with a letter, and use _ for spaces.")
    if len({names.get(factor, factor) for factor in factors}) < len(factors):
        raise InputError("Two factors would have the same name.")
    # Numbers and labels are matched as well, so that the letters in them are passed over.
    tokens = re.compile(rf"""{NUMBER}|['"]{NAME.pattern}['"]|{NAME.pattern}(?:\s*[*(?])?""")
    for statement in reversed(_statements(text)):
        if "~" in statement.text:
            for token in reversed([each for each in tokens.finditer(statement.text) if each[0] in names]):
                start, end = (statement.start + place for place in token.span())
                text = text[:start] + names[token[0]] + text[end:]
    parse_model(text, attributes)
    return text


def mistyped(line: int, problem: str) -> ModelError:
    return ModelError("mistyped", f"Line {line} of the model: {problem}")


def _statements(text: str) -> list[Statement]:
    if len(text) > MAX_CHARACTERS:
        raise ModelError("mistyped", f"The model is longer than {MAX_CHARACTERS:,} characters.")
    try:
        return statements(text)
    except WrappingError as error:
        raise mistyped(error.line, str(error)) from None


def _written(text: str) -> list[Relation]:
    each = (relation for part in _statements(text) for relation in _relations(part.line, part.text))
    written = list(islice(each, MAX_RELATIONS + 1))
    if all(relation.is_formula for relation in written):
        raise ModelError("mistyped", f"The model is empty. {_FORMS}")
    if len(written) > MAX_RELATIONS:
        raise ModelError("mistyped", f"The model has more than {MAX_RELATIONS} relations.")
    return written


def _relations(line: int, statement: str) -> Iterator[Relation]:
    statement = " ".join(statement.split())
    for pattern, problem in _UNSUPPORTED.items():
        if re.search(pattern, statement):
            raise mistyped(line, f"{problem}.")
    parts = _OPERATOR.split(statement, maxsplit=2)
    if len(parts) != 3:
        raise mistyped(line, f"“{statement[:60]}” needs exactly one of =~, ~, ~~, := and ==. {_FORMS}")
    left, op, right = parts[0], parts[1].replace(" ", ""), parts[2]
    if op in (DEFINITION, EQUALITY):
        for side in (left, right):
            _formula(line, side)
        if op == DEFINITION and not NAME.fullmatch(left.strip()):
            raise mistyped(line, "one new name belongs on the left of :=.")
        yield Relation(left.replace(" ", ""), op, right.replace(" ", ""), line=line)
        return
    # lavaan gives a parameter two modifiers by naming it twice, as in NA*a + l*a.
    terms: dict[str, list[str]] = {}
    for name, modifiers in _terms(line, right):
        if name in terms and not (modifiers or terms[name]):
            raise mistyped(line, f"{left.strip()} {op} {name} is already in the model.")
        terms.setdefault(name, []).extend(modifiers)
    for lhs, modifiers in _terms(line, left):
        if modifiers:
            raise mistyped(line, f"a fixed value or a label belongs on the right of {op}.")
        for rhs, modifiers in terms.items():
            if NAME.fullmatch(lhs) and NAME.fullmatch(rhs):
                yield Relation(lhs, op, rhs, line=line, **_modified(line, modifiers))
            elif NAME.fullmatch(lhs) and op == PATH:
                modifiers = [*modifiers, "0*"] if rhs == "0" else modifiers
                yield Relation(lhs, INTERCEPT, "", line=line, **_modified(line, modifiers))
            else:
                raise mistyped(line, "a number can stand alone only for an intercept, as in a ~ 1.")


def _terms(line: int, text: str) -> Iterator[tuple[str, list[str]]]:
    position = 0
    while term := _TERM.match(text, position):
        yield term["name"], re.findall(_MODIFIER, term["modifiers"])
        if not term["more"]:
            return
        position = term.end()
    rest = text[position:].strip()
    raise mistyped(line, f"cannot read “{rest[:60]}”. {_FORMS}" if rest else "a name is missing.")


def _modified(line: int, modifiers: list[str]) -> dict[str, Any]:
    """The fields of a Relation that these modifiers set. Each ends in its * or ?."""
    fields: dict[str, Any] = {}
    for modifier in modifiers:
        text = modifier[:-1].strip()
        function, _, argument = (part.strip() for part in text.removesuffix(")").partition("("))
        found: tuple[str, Any]
        if modifier.endswith("?") or function == "start" != text:
            found = "start", _number(line, argument if function == "start" else text)
        elif text == "NA":
            found = "freed", True
        elif NAME.fullmatch(label := text.strip("'\"")):
            found = "label", label
        elif function in ("label", "equal"):
            found = "label", argument.strip("'\" ")
            if not NAME.fullmatch(found[1]) and (function == "label" or "~" not in argument):
                raise mistyped(line, f"“{found[1][:60]}” is neither a label nor a parameter.")
        elif function in ("lower", "upper", "prior", "rv"):
            raise mistyped(line, f"the modifier {function}() is not supported.")
        else:
            found = "value", _number(line, text)
        if fields.setdefault(*found) != found[1] or {"value", "freed"} <= fields.keys():
            raise mistyped(line, f"“{text[:60]}” contradicts another modifier of the same parameter.")
    return fields


def _number(line: int, text: str) -> float:
    if (formula := _formula(line, text)).labels:
        raise mistyped(line, f"“{text[:60]}” is not a number. To relate labels, add a line with ==.")
    if (value := float(formula.at({}))) and not 1e-9 <= abs(value) <= 1e9:
        raise mistyped(line, f"{text[:60]} is too large or too small to fix a value at.")
    return value


def _formula(line: int, text: str) -> Formula:
    try:
        return Formula.parse(text)
    except ValueError as error:
        raise mistyped(line, str(error)) from None


def _check_labels(formulas: list[Relation], labels: set[str]) -> None:
    """A definition can use those above it, and an equality can use them all."""
    for relation in sorted(formulas, key=lambda each: each.op == EQUALITY):
        sides = [relation.rhs] if relation.op == DEFINITION else [relation.lhs, relation.rhs]
        for name in (name for side in sides for name in Formula.parse(side).labels if name not in labels):
            raise mistyped(
                relation.line,
                f"“{name}” is neither a label nor defined above. To label a path, write y ~ {name}*x.",
            )
        if relation.op == DEFINITION:
            if relation.lhs in labels:
                raise mistyped(relation.line, f"“{relation.lhs}” is already a label or a definition.")
            labels.add(relation.lhs)


def _known(name: str, attributes: Sequence[str], factors: Sequence[str], line: int) -> str:
    if name in attributes or name in factors:
        return name
    by_key = {name_key(known): known for known in (*factors, *attributes)}
    key = name_key(name)
    if by_key.get(key) in attributes:
        return by_key[key]
    close = difflib.get_close_matches(key, by_key, n=1)
    hint = f" Did you mean “{by_key[close[0]]}”?" if close else ""
    raise mistyped(line, f"“{name}” is neither an attribute in the data nor a factor.{hint}")
