"""Arithmetic on labels, as R writes it. A formula is parsed and walked, and never run as code."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

NAME = re.compile(r"[^\W\d][\w.]*")
NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
MAX_OPERANDS = 200

_OPERAND = re.compile(rf"{NUMBER}|{NAME.pattern}")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    # Derivatives are taken by an imaginary step, which np.abs would lose.
    "abs": lambda value: value * np.sign(np.real(value)),
}
_ALLOWED = f"Use labels, numbers, brackets, + - * / ^ and the functions {', '.join(_FUNCTIONS)}."


@dataclass(frozen=True)
class Formula:
    steps: list[float | str | tuple[Callable[..., Any], int]]
    """In postfix order: a number, a label, or a function with its number of arguments."""

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """Raises ValueError with words for the user."""
        operands: list[str] = []

        def alias(operand: re.Match[str]) -> str:
            # Python would stumble over labels such as lambda and a.1.
            operands.append(operand[0])
            return f" _{len(operands) - 1} "

        source = _OPERAND.sub(alias, text).replace("^", "**").strip()
        unreadable = ValueError(f"cannot read “{text.strip()[:60]}”. {_ALLOWED}")
        if len(operands) > MAX_OPERANDS or len(re.findall(r"[-+(]", source)) > 2 * MAX_OPERANDS:
            raise ValueError(f"a formula can have {MAX_OPERANDS} terms at most. Define it in parts.")
        if not re.fullmatch(r"[-+*/()_0-9 ]+", source):
            raise unreadable

        def steps(node: ast.expr) -> list[Any]:
            match node:
                case ast.Name(id=name):
                    operand = operands[int(name[1:])]
                    return [operand if NAME.fullmatch(operand) else float(operand)]
                case ast.UnaryOp(op=op, operand=only):
                    return [*steps(only), (_OPERATORS[type(op)], 1)]
                case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                    return [*steps(left), *steps(right), (_OPERATORS[type(op)], 2)]
                case ast.Call(func=ast.Name(id=name), args=[only], keywords=[]):
                    if (function := operands[int(name[1:])]) not in _FUNCTIONS:
                        raise ValueError(f"the function {function}() is not supported. {_ALLOWED}")
                    return [*steps(only), (_FUNCTIONS[function], 1)]
            raise unreadable

        try:
            return cls(steps(ast.parse(source, mode="eval").body))
        except SyntaxError:
            raise unreadable from None

    @property
    def labels(self) -> list[str]:
        return [step for step in self.steps if isinstance(step, str)]

    def at(self, values: Mapping[str, Any]) -> Any:
        """For numbers or arrays. What has no value, such as the root of a negative number, is not finite."""
        stack: list[Any] = []
        with np.errstate(all="ignore"):
            for step in self.steps:
                if isinstance(step, tuple):
                    function, count = step
                    stack[-count:] = [function(*stack[-count:])]
                else:
                    stack.append(values[step] if isinstance(step, str) else step)
        return stack[0]
