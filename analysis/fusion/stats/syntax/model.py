"""A model with every parameter spelled out, following the defaults of lavaan's sem()."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any

import numpy as np

from analysis.fusion.stats.syntax.formulas import Formula
from analysis.fusion.stats.syntax.model_text import (
    COVARIANCE,
    DEFINITION,
    EQUALITY,
    INTERCEPT,
    LOADING,
    PATH,
    ModelError,
    Relation,
    mistyped,
    named_parameter,
)
from cogsite.common.wording import name_some


@dataclass(frozen=True)
class Model:
    relations: list[Relation]

    @cached_property
    def written(self) -> list[Relation]:
        """The parameters that the text names."""
        return [relation for relation in self.relations if not relation.is_formula]

    @cached_property
    def definitions(self) -> list[Relation]:
        return [relation for relation in self.relations if relation.op == DEFINITION]

    @cached_property
    def equalities(self) -> list[Relation]:
        return [relation for relation in self.relations if relation.op == EQUALITY]

    @cached_property
    def names_intercepts(self) -> bool:
        return any(relation.op == INTERCEPT for relation in self.written)

    @cached_property
    def indicators(self) -> dict[str, list[str]]:
        """What measures each factor, in the order written."""
        found: dict[str, list[str]] = {}
        for relation in self.written:
            if relation.op == LOADING:
                found.setdefault(relation.lhs, []).append(relation.rhs)
        return found

    @cached_property
    def attributes(self) -> list[str]:
        names = dict.fromkeys(name for relation in self.written for name in relation.names)
        return [name for name in names if name not in self.indicators]

    @cached_property
    def variables(self) -> list[str]:
        """The attributes, then the factors, each after any factor that measures it."""
        try:
            order = list(TopologicalSorter(self.indicators).static_order())
        except CycleError as error:
            names = name_some(sorted(set(error.args[1])))
            raise ModelError("mistyped", f"The factors {names} measure each other in a circle.") from None
        return self.attributes + [name for name in order if name in self.indicators]

    @cached_property
    def paths(self) -> list[Relation]:
        return [relation for relation in self.written if relation.op == PATH]

    @cached_property
    def constructs(self) -> list[str]:
        """The factors, and any attributes that stand at an end of a path."""
        ends = (name for path in self.paths for name in (path.rhs, path.lhs))
        return list(dict.fromkeys([*self.indicators, *ends]))

    @cached_property
    def dependent(self) -> set[str]:
        return {relation.cell[1] for relation in self.written if relation.op in (LOADING, PATH)}

    @cached_property
    def outcomes(self) -> list[str]:
        """Variables that paths lead to and no path leaves."""
        predictors = {path.rhs for path in self.paths}
        return list(dict.fromkeys(path.lhs for path in self.paths if path.lhs not in predictors))

    @cached_property
    def observed_predictors(self) -> list[str]:
        """As in lavaan, one whose intercept is written is modelled like any other attribute."""
        modelled = self.dependent | {relation.lhs for relation in self.written if relation.op == INTERCEPT}
        predictors = {path.rhs for path in self.paths} - modelled
        return [name for name in self.attributes if name in predictors]

    @cached_property
    def parameters(self) -> list[Relation]:
        """Those written, then the defaults, and last the intercepts. A factor's is zero unless written."""
        found = {}
        for relation in self.written:
            first = relation.op == LOADING and self.indicators[relation.lhs][0] == relation.rhs
            sets_scale = first and relation.value is None and not relation.freed
            found[relation.cell] = replace(relation, value=relation.start or 1.0) if sets_scale else relation
        measured = [name for names in self.indicators.values() for name in names]
        alone = {names[0] for names in self.indicators.values() if len(names) == 1}
        defaults = [
            Relation(name, COVARIANCE, name, 0.0 if name in alone and measured.count(name) == 1 else None)
            for name in (*self.attributes, *self.indicators)
        ]
        for group in (
            [factor for factor in self.indicators if factor not in self.dependent],
            self.observed_predictors,
            [outcome for outcome in self.outcomes if outcome not in measured],
        ):
            defaults += [Relation(first, COVARIANCE, second) for first, second in combinations(group, 2)]
        defaults += [Relation(name, INTERCEPT, "") for name in self.attributes]
        every = [*found.values(), *(relation for relation in defaults if relation.cell not in found)]
        return sorted(every, key=lambda parameter: parameter.op == INTERCEPT)

    @cached_property
    def labelled(self) -> dict[str, int]:
        """The place among the parameters that each label stands for: as in lavaan, the first that has it."""
        places, found = {each.cell: index for index, each in enumerate(self.parameters)}, dict[str, int]()
        for relation in self.written:
            owner = named_parameter(relation) or relation
            if owner.cell not in places:
                raise mistyped(relation.line, f"equal() names {owner}, which is not in the model.")
            if relation.label:
                found.setdefault(relation.label, places[owner.cell])
        return found

    def named_values(self, parameters: np.ndarray) -> dict[str, Any]:
        """Each label and definition, given a value or a row of values for every parameter."""
        values = {label: parameters[index] for label, index in self.labelled.items()}
        for definition in self.definitions:
            values[definition.lhs] = Formula.parse(definition.rhs).at(values) + np.zeros_like(parameters[0])
        return values

    def attributes_of(self, variable: str) -> list[str]:
        """The attributes behind a factor, through any lower factors. An attribute stands for itself."""
        if variable not in self.indicators:
            return [variable]
        return list(dict.fromkeys(a for name in self.indicators[variable] for a in self.attributes_of(name)))

    def fixing(self, relations: Sequence[Relation]) -> "Model":
        """The same model with these relations in place of its own."""
        parameters = {relation.cell: relation for relation in (*self.written, *relations)}
        return Model([*parameters.values(), *self.definitions, *self.equalities])

    def with_zero_variances(self, names: Collection[str]) -> "Model":
        """Their covariances go too, because what does not vary cannot covary."""
        touched = [p for p in self.parameters if p.op == COVARIANCE and (p.lhs in names or p.rhs in names)]
        return self.fixing([replace(parameter, value=0.0) for parameter in touched])

    def restricted_to(self, attributes: Collection[str], signs: Mapping[str, float]) -> "Model":
        """The part that these attributes measure. `signs` of the loadings keep each factor's direction.

        A part loses the equalities and intercepts, which may rest on a scale that a missing attribute set.
        """
        if set(self.attributes) <= set(attributes):
            return self
        kept = {name for name in self.variables if set(self.attributes_of(name)) & set(attributes)}
        inside = [relation for relation in self.written if {relation.lhs, relation.rhs} <= kept]
        part = Model([replace(relation, label="", start=None) for relation in inside])
        firsts = [Relation(factor, LOADING, names[0]) for factor, names in part.indicators.items()]
        return part.fixing(
            [replace(first, value=signs[str(first)]) for first in firsts if first in part.written]
        )
