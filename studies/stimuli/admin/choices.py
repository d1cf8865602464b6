from typing import Any

from django import forms
from django.db.models import QuerySet
from django.forms.utils import flatatt
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from studies.models import Collection, Stimulus
from studies.projects.access import Role, projects_of


def collections_of(request: HttpRequest, role: Role) -> QuerySet[Collection]:
    return Collection.objects.filter(project__in=projects_of(request.user, role)).select_related("project")


class CollectionChoice(forms.ModelChoiceField[Collection]):
    """Offers nothing until the page says what this user may choose from."""

    def __init__(self, **options: Any) -> None:
        super().__init__(Collection.objects.none(), empty_label=None, **options)

    def label_from_instance(self, obj: Collection) -> str:
        return f"{obj} ({obj.project})"


class LongSelect(forms.Select):
    """Django renders a template for each option, which takes a second for a few thousand images."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((key, " selected" * (str(key) == str(value)), label) for key, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), options)


class ImageChoice(forms.ModelChoiceField[Stimulus]):
    widget = LongSelect

    def __init__(self) -> None:
        super().__init__(Stimulus.objects.none(), label="Image", empty_label=None)
