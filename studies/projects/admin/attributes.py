"""A project's library of attributes."""

from functools import partial
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from studies import design
from studies.admin.base import edit_page, page
from studies.models import Attribute, Project
from studies.projects.admin.projects import ProjectAdmin

AttributeForm = forms.modelform_factory(
    Attribute, fields=Attribute.FIELDS, widgets={"anchors": forms.Textarea({"rows": 5})}
)


@ProjectAdmin.extend
@page("attributes/")
def attributes(self: ProjectAdmin, request: HttpRequest, project: Project) -> HttpResponse:
    return self.render(
        request,
        "admin/studies/attributes.html",
        project,
        title="Attributes",
        attributes=project.attributes.all(),
    )


@ProjectAdmin.extend
@edit_page("attributes/<int:key>/")
def edit_attribute(self: ProjectAdmin, request: HttpRequest, project: Project, key: int) -> HttpResponse:
    """Key 0 adds one."""
    attribute = get_object_or_404(project.attributes, pk=key) if key else Attribute(project=project)

    def save(**values: Any) -> Attribute:
        design.save_attribute(attribute, by=str(request.user))
        return attribute

    return self.form_page(
        request,
        partial(AttributeForm, instance=attribute),
        save,
        project,
        title="Edit the attribute" if key else "New attribute",
        intro="Studies that have had participants keep the wording that those saw.",
    )
