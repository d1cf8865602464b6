"""The field that chooses a rating block's attributes."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.forms.models import ModelChoiceIterator

from studies.models import Attribute

# Snapshots of attributes, by key.
Copies = dict[str, dict[str, Any]]


class _Labels(ModelChoiceIterator):
    field: "AttributeChoice"

    def __iter__(self) -> Iterator[Any]:
        library = self.field.library()
        for key, copy in self.field.offered(library).items():
            yield key, str(Attribute(**copy)) + " (differs from the library)" * (copy != library.get(key))


class AttributeChoice(forms.ModelMultipleChoiceField[Attribute]):
    """Its value is a list of copies, so that a study keeps its questions when the library changes.

    A block's `own` copies may be older than the library's, and in another order. They are offered first, and
    the value keeps the order that was sent, so that saving changes nothing unasked.
    """

    widget = forms.CheckboxSelectMultiple
    iterator = _Labels

    def __init__(self, own: Copies) -> None:
        self.own = own
        super().__init__(
            Attribute.objects.none(), help_text="Add and reword attributes in the project’s library."
        )

    def library(self) -> Copies:
        return {attribute.key: attribute.snapshot() for attribute in self.queryset or ()}

    def offered(self, library: Copies) -> Copies:
        return self.own | {key: copy for key, copy in library.items() if key not in self.own}

    def clean(self, value: Any) -> Any:
        offered = self.offered(self.library())
        keys = forms.MultipleChoiceField(choices={key: key for key in offered}).clean(value)
        return [offered[key] for key in dict.fromkeys(keys)]

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list):
            return [each["key"] if isinstance(each, dict) else each for each in value]
        return value
