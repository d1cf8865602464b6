"""The matching page: which columns are one attribute, how the data sets overlap, and what to fit."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from django.conf import settings as site_settings
from django.http import QueryDict

from analysis.datasets.storage import table_of
from analysis.fusion.admin.forms import EXPLORE, PROPOSE, WRITTEN, ColumnForm, ModelForm
from analysis.fusion.follow_ups import matches_for
from analysis.fusion.jobs import EFA, FUSE, SEM, plan_of, start_model
from analysis.fusion.matching import Match, complete_mapping, open_suggestions
from analysis.fusion.model_editing import check_model, with_template
from analysis.fusion.plan import Plan
from analysis.fusion.stacking import stack_data_sets
from analysis.fusion.stats.results import Settings, Stack
from analysis.fusion.stats.syntax.model_text import name_key
from analysis.fusion.steps import check_fusable
from analysis.models import Analysis, Dataset, FollowUp
from analysis.results.sources import inherited
from cogsite.common.wording import listed, name_some
from cogsite.errors import InputError
from studies.models import Project
from studies.stimuli.names import Matches
from studies.stimuli.names.corrections import parse_corrections, write_corrections


class MatchingPage:
    """Every button posts the whole page, so nothing typed is lost and nothing is kept on the server."""

    def __init__(
        self,
        project: Project,
        added: list[Dataset],
        replaced: Mapping[int, str],
        base: Analysis | None,
        posted: QueryDict | None,
    ) -> None:
        """`replaced` gives, by the id of an added data set, the name of the one whose place it takes."""
        self.project, self.added, self.replaced, self.base = project, added, replaced, base
        self.plan = _with_added(plan_of(base) if base else Plan([]), added, replaced)
        _check_fits_on_a_page(self.plan)
        self.problem = ""
        self._read(posted)
        if posted and any(button in posted for button in ("accept", "template", "names", "unpart")):
            self._read(self._after_button(posted))

    def start(self) -> Analysis | None:
        """None if something needs correcting, which the page then shows."""
        if self.stack is None or not self.form.is_valid():
            return None
        method, text = self.form.cleaned_data["method"], self.form.cleaned_data["model"]
        plan = replace(
            self.plan,
            mapping=self.mapping,
            model=text + "\n" if method == WRITTEN else None,
            settings=self._settings(),
            seed=self.form.cleaned_data["seed"],
        )
        kind = self._kind(method)
        if plan.model and (fault := check_model(plan.model, list(self.stack.table.columns))["explanation"]):
            self.form.add_error("model", fault)
            return None
        try:
            if kind != SEM:
                check_fusable(self.stack, plan.settings)
        except InputError as error:
            self.problem = str(error)
            return None
        title, step = self.form.cleaned_data["title"], self._step(method)
        earlier = inherited(self.base) if self.base else []
        sources = [each for each in earlier if each.get("data_set") not in self.replaced.values()]
        sources += [each for each in inherited(*self.added) if each not in sources]
        return start_model(
            kind, plan, project=self.project, title=title, step=step, base=self.base, sources=sources
        )

    def context(self) -> dict[str, Any]:
        uses = Counter(name_key(match.attribute) for match in self.mapping if match.role != "left_out")
        tables = []
        for data_set in self.plan.data_sets:
            own = [form for form in self.columns if form.data_set == data_set.name]
            shared = [form for form in own if uses[name_key(form.match.attribute)] > 1]
            rest = [form for form in own if form not in shared]
            touched = any(
                form.match.reversed or (form.is_bound and (form.errors or form.has_changed()))
                for form in rest
            )
            tables.append({"data_set": data_set, "shared": shared, "rest": rest, "open": touched})
        several = len(self.plan.data_sets) > 1
        return {
            "title": "Match the attributes"
            if several and (self.added or not self.base)
            else "Set up the model",
            "several": several,
            "simulated": any(data_set.simulated for data_set in self.plan.data_sets),
            "problem": self.problem,
            "replacements": [
                (each.name, self.replaced[each.pk]) for each in self.added if each.pk in self.replaced
            ],
            "form": self.form,
            "tables": tables,
            "suggestions": open_suggestions(self.plan.data_sets, self.mapping),
            "overlap": self.stack and _overlap(self.stack, self.mapping),
            "image_matches": self.stack and self.stack.image_matches.shown(),
            "names_changed": self.form.is_bound and "image_names" in self.form.changed_data,
            "likely_joins": self.stack and len(self.stack.image_matches.likely_joins()),
        }

    def _read(self, posted: QueryDict | None) -> None:
        data_sets, several = self.plan.data_sets, len(self.plan.data_sets) > 1
        columns = [column for data_set in data_sets for column in data_set.attributes]
        matches = zip(complete_mapping(data_sets, self.plan.mapping), columns, strict=True)
        self.columns = [ColumnForm(*pair, posted, prefix=f"c{number}") for number, pair in enumerate(matches)]
        self.mapping = [form.match for form in self.columns]
        self.form = ModelForm(posted, initial=self._initial(), several=several)
        self.form.offer_outcomes(list({match.attribute for match in self.mapping if match.role == "model"}))
        self.stack: Stack | None = None
        self.form.full_clean()
        if any(form.errors for form in self.columns):
            self.problem = "Some columns below need correcting."
            return
        try:
            self.stack, self.problem = stack_data_sets(data_sets, self.mapping, self._settings()), ""
        except InputError as error:
            self.problem = str(error)

    def _initial(self) -> dict[str, Any]:
        base, plan = self.base, self.plan
        text = (base.summary.get("model") if base else None) or plan.model
        explored = base and base.kind == EFA and len(plan.data_sets) == 1
        # A few more images can tip a small variance below zero, which must not cost the model its result.
        keeps_result = bool(self.added and base and base.summary.get("fit"))
        return asdict(plan.settings) | {
            "title": base.title if base else " + ".join(each.name for each in plan.data_sets)[:500],
            "method": WRITTEN if text else EXPLORE if explored else PROPOSE,
            "model": text,
            "seed": plan.seed,
            "fix_negative_variances": plan.settings.fix_negative_variances or keeps_result,
        }

    def _settings(self) -> Settings:
        # A slip in one field must not undo what the others say of the overlap.
        values = {**self.form.initial, **getattr(self.form, "cleaned_data", {})}
        chosen = {
            field.name: values[field.name] for field in fields(Settings) if field.name in self.form.fields
        }
        outcome = values["outcome"] if values["method"] == PROPOSE else ""
        return replace(Settings(**chosen), outcome=outcome or None)

    def _after_button(self, posted: QueryDict) -> QueryDict:
        changed = posted.copy()
        if "template" in posted:
            attributes = [match.attribute for match in self.mapping if match.role == "model"]
            changed["method"], changed["model"] = WRITTEN, with_template(posted.get("model", ""), attributes)
        if (corrections := self.form.cleaned_data.get("image_names")) is not None:
            changed["image_names"] = write_corrections(self._corrected(corrections, posted))
        suggestions = open_suggestions(self.plan.data_sets, self.mapping)
        accepted = {(each.data_set, each.column): each for each in suggestions}
        for form in self.columns:
            suggestion = accepted.get((form.data_set, form.column))
            if suggestion and posted.get("accept") in ("all", f"{form.data_set}/{form.column}"):
                changed[form.add_prefix("attribute")] = suggestion.attribute
                changed[form.add_prefix("reversed")] = "on" if suggestion.reversed else ""
        return changed

    def _corrected(self, corrections: dict[str, str], posted: QueryDict) -> dict[str, str]:
        """After a press of one of the buttons beside the image names."""
        matches, pressed = self.stack.image_matches if self.stack else Matches(), posted.get("names", "")
        undone = {
            name for row in matches.rows if row.key == posted.get("unpart") for name in (row.key, row.name)
        }
        kept = {name: same_as for name, same_as in corrections.items() if name not in undone}
        return kept | (matches.likely_joins() if pressed == "all" else parse_corrections(pressed))

    def _kind(self, method: str) -> str:
        if method == EXPLORE:
            return EFA
        # An edit keeps its estimator, so that what changed is down to the edit alone.
        fused = method == PROPOSE or len(self.plan.data_sets) > 1 or (self.base and self.base.kind == FUSE)
        return FUSE if fused else SEM

    def _step(self, method: str) -> str:
        if self.base and self.added:
            return f"with {listed([_as_added(each.name, self.replaced.get(each.pk)) for each in self.added])}"
        return {PROPOSE: "proposed", WRITTEN: "edited" if self.base else "written"}.get(method, "exploratory")


def _with_added(plan: Plan, added: list[Dataset], replaced: Mapping[int, str]) -> Plan:
    """A study that was made from a model already knows which of the model's attributes it asked."""
    tables = {dataset: table_of(dataset) for dataset in added}
    new = {dataset: table for dataset, table in tables.items() if dataset.pk not in replaced}
    plan = plan.replacing({replaced[each.pk]: tables[each] for each in added if each not in new})
    data_sets, mapping = [*plan.data_sets, *new.values()], list(plan.mapping)
    so_far, kept = complete_mapping(data_sets, mapping), {(match.data_set, match.column) for match in mapping}
    for dataset, table in tables.items():
        if follow_up := FollowUp.objects.filter(study__datasets=dataset).first():
            open_columns = {each.name for each in table.attributes if (table.name, each.name) not in kept}
            mapping += [m for m in matches_for(follow_up, table.name, so_far) if m.column in open_columns]
    return replace(plan, data_sets=data_sets, mapping=mapping)


def _as_added(name: str, replaced: str | None) -> str:
    if replaced is None:
        return name
    return f"a new {name}" if replaced == name else f"{name} in place of {replaced}"


def _check_fits_on_a_page(plan: Plan) -> None:
    room = site_settings.DATA_UPLOAD_MAX_NUMBER_FIELDS - 2 * len(ModelForm.base_fields)
    most, columns = room // len(ColumnForm.base_fields), sum(len(each.attributes) for each in plan.data_sets)
    if columns > most:
        raise InputError(
            f"These data sets have {columns} columns in all, and the matching page takes {most}. "
            "Upload tables with only the columns that you need, or use cogsite analyse fuse."
        )


def _overlap(stack: Stack, mapping: list[Match]) -> dict[str, Any]:
    """The attributes in groups that the same data sets rated, the most widely shared first."""
    groups: dict[tuple[bool, ...], list[str]] = {}
    for attribute in stack.table.columns:
        groups.setdefault(tuple(attribute in part for part in stack.sources.values()), []).append(attribute)
    notes = list(stack.warnings)
    if len(stack.sources) > 1 and not stack.shared:
        notes.insert(0, "These data sets share no attribute yet, so nothing links them.")
    undeclared = {match.attribute for match in mapping if match.low is None and match.role != "left_out"}
    if alike := [name for name in stack.shared if name in undeclared and name not in stack.guessed_scales]:
        notes.append(
            f"Without ranges, each data set is taken to use the same scale for {name_some(alike)}. "
            "If the scales differ, give their ends below."
        )
    return {
        "sources": [(name, len(part)) for name, part in stack.sources.items()],
        "groups": [
            (rated, sum(rated) > 1, groups[rated]) for rated in sorted(groups, key=_breadth, reverse=True)
        ],
        "shared": len(stack.shared),
        "attributes": list(stack.table.columns),
        "auxiliary": stack.auxiliary,
        "left_out": stack.left_out,
        "notes": notes,
    }


def _breadth(rated: tuple[bool, ...]) -> tuple[int, tuple[bool, ...]]:
    return sum(rated), rated
