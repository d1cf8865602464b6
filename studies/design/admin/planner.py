"""How many participants a study needs, and what they cost."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from cogsite.errors import InputError
from studies import planning
from studies.admin.base import page
from studies.blocks import TYPES
from studies.blocks.goals import amount_field
from studies.models import Project
from studies.projects.admin.projects import ProjectAdmin


class Costs(forms.Form):
    minutes = amount_field("Minutes for one participant", 6)
    hourly_pay = amount_field("Hourly pay", 12)
    platform_fee = amount_field("Platform’s fee, in per cent", 33)
    drop_out = amount_field("Drop out unpaid, in per cent", 10)
    excluded = amount_field("Paid but excluded, in per cent", 5)


GOALS = {key: goal for type_ in TYPES.values() for key, goal in type_.goals.items()}


@ProjectAdmin.extend
@page("planner/")
def planner(self: ProjectAdmin, request: HttpRequest, project: Project) -> HttpResponse:
    goal = request.GET["goal"] if request.GET.get("goal") in GOALS else next(iter(GOALS))
    form_class = GOALS[goal]
    defaults = {name: field.initial for name, field in (form_class.base_fields | Costs.base_fields).items()}
    values = defaults | request.GET.dict()
    form, costs = form_class(values), Costs(values)
    result: dict[str, Any] = {}
    if form.is_valid() and costs.is_valid():
        try:
            result["participants"], result["message"] = form.plan()
            if result["participants"]:
                shares = {
                    name: costs.cleaned_data[name] / 100 for name in ("platform_fee", "drop_out", "excluded")
                }
                result["cost"] = planning.plan_cost(
                    participants=result["participants"], **costs.cleaned_data | shares
                )
        except InputError as error:
            result = {"message": str(error)}
    return self.render(
        request,
        "admin/studies/planner.html",
        project,
        title="Plan a study",
        tabs=[(each.label, f"?goal={key}", key == goal) for key, each in GOALS.items()],
        goal=goal,
        fields=[*form, *costs],
        **result,
    )
