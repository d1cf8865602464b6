"""Everything that decides an analysis's numbers, in a form that can be stored and read back."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from analysis.datasets.attribute_table import AttributeTable
from analysis.fusion.matching import Match, complete_mapping
from analysis.fusion.stats.results import Settings
from analysis.fusion.stats.syntax.model_text import name_key
from studies.stimuli.names.corrections import for_renamed_tables

_EARLIER = "earlier_result.json"


@dataclass(frozen=True)
class Plan:
    data_sets: list[AttributeTable]
    mapping: list[Match] = field(default_factory=list)
    model: str | None = None
    """None asks for a proposal."""
    settings: Settings = field(default_factory=Settings)
    seed: int = 0
    earlier: Mapping[str, Any] | None = None
    """The summary of the result that the report sets this one beside."""

    @classmethod
    def from_stored(cls, parameters: Mapping[str, Any], files: Mapping[str, bytes]) -> "Plan":
        return cls(
            [AttributeTable.from_bytes(files[name]) for name in sorted(files) if name != _EARLIER],
            [Match(**match) for match in parameters["mapping"]],
            parameters["model"],
            Settings(**{"exact_names": True} | parameters["settings"]),
            parameters["seed"],
            json.loads(files[_EARLIER]) if _EARLIER in files else None,
        )

    def replacing(self, newer: Mapping[str, AttributeTable]) -> "Plan":
        """With other tables in the place of the data sets so named. Columns keep their matching by name."""
        tables = {table.name: newer.get(table.name, table) for table in self.data_sets}
        before = {
            (table.name, name_key(each.name)): each for table in self.data_sets for each in table.attributes
        }
        now = {(name, name_key(each.name)): each for name in tables for each in tables[name].attributes}
        mapping = []
        for match in complete_mapping(self.data_sets, self.mapping):
            key = match.data_set, name_key(match.column)
            if column := now.get(key):
                if column.declared and (column.low, column.high) != (before[key].low, before[key].high):
                    match = replace(match, low=column.low, high=column.high)
                mapping.append(replace(match, data_set=tables[match.data_set].name, column=column.name))
        names = for_renamed_tables(self.settings.image_names, {old: new.name for old, new in newer.items()})
        settings = replace(self.settings, image_names=names)
        return replace(self, data_sets=list(tables.values()), mapping=mapping, settings=settings)

    def parameters(self) -> dict[str, Any]:
        return {
            "data_sets": [data_set.name for data_set in self.data_sets],
            "mapping": [asdict(match) for match in self.mapping],
            "model": self.model,
            "settings": asdict(self.settings),
            "seed": self.seed,
        }

    def files(self) -> dict[str, bytes]:
        numbered = enumerate(self.data_sets, start=1)
        files = {f"data_set_{number:03}.json": data_set.to_bytes() for number, data_set in numbered}
        return files | ({_EARLIER: json.dumps(self.earlier).encode()} if self.earlier else {})
