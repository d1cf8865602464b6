"""Check JSON from an archive or the API, with the same forms that check what is typed into the admin."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from django import forms
from django.db.models import QuerySet
from rest_framework import serializers

from cogsite.errors import InputError

MAX_DEPTH = 20
MAX_REPORTED_ERRORS = 5

Form = TypeVar("Form", bound=forms.BaseForm)


def parse_json(data: bytes) -> Any:
    """Only values that every database can store come out."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not valid JSON: {error}.") from error
    _require_storable(value, MAX_DEPTH)
    return value


def _require_storable(value: Any, levels: int) -> None:
    if levels < 0:
        raise InputError(f"The JSON is nested more than {MAX_DEPTH} levels deep.")
    if isinstance(value, str):
        if "\0" in value or not (value.isascii() or value.encode(errors="replace").decode() == value):
            raise InputError("The JSON holds a null character, or half of a character.")
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _require_storable(part, levels - 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InputError("The JSON holds a number that is not finite.")


class Strict(serializers.Serializer[Any]):
    """Refuses a name that it does not know, so that a misspelt setting cannot pass for its default."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError({name[:80]: ["This is not a known name."] for name in unknown})
        return super().to_internal_value(data)


def checked(serializer: serializers.BaseSerializer[Any]) -> dict[str, Any]:
    if not serializer.is_valid():
        raise _refusal(serializer.errors)
    return serializer.validated_data


def valid(form: Form) -> Form:
    if not form.is_valid():
        raise _refusal(form.errors)
    return form


def filled_in(
    form_class: type[Form],
    values: Mapping[str, Any],
    choices: Mapping[str, QuerySet[Any]] | None = None,
    **options: Any,
) -> Form:
    """A valid form, whose initial values stand in for any that are not given."""
    form = form_class(checked(serializer_for(form_class, "Values")(data=dict(values))), **options)
    for name, queryset in (choices or {}).items():
        if isinstance(field := form.fields[name], forms.ModelChoiceField):
            field.queryset = queryset
    return valid(form)


def serializer_for(
    form_class: type[forms.BaseForm], name: str, initial: Mapping[str, Any] | None = None
) -> type[Strict]:
    """A form's fields as JSON types. A form alone would take a list or an object for text."""
    fields = {
        key: _json_field(field, (initial or {}).get(key, field.initial))
        for key, field in form_class.base_fields.items()  # type: ignore[attr-defined]
    }
    return type(name, (Strict,), fields)


def _json_field(field: Any, initial: Any) -> "serializers.Field[Any, Any, Any, Any]":
    options: dict[str, Any] = {"help_text": field.help_text or field.label}
    if initial is None:
        options |= {"required": field.required, "allow_null": not field.required}
    else:
        options["default"] = initial
    choices: Any = getattr(field, "choices", ())
    match field:
        case forms.ModelMultipleChoiceField():
            return serializers.ListField(child=serializers.CharField(), **options)
        case forms.ModelChoiceField():
            return serializers.IntegerField(**options)
        case forms.MultipleChoiceField():
            return serializers.ListField(child=serializers.ChoiceField(choices), **options)
        case forms.ChoiceField():
            return serializers.ChoiceField(choices, **options)
        case forms.BooleanField():
            return serializers.BooleanField(**options)
        case forms.IntegerField():
            number = (
                serializers.FloatField if isinstance(field, forms.FloatField) else serializers.IntegerField
            )
            limits: dict[str, Any] = {"min_value": field.min_value, "max_value": field.max_value}
            return number(**limits, **options)
    return serializers.CharField(max_length=field.max_length, allow_blank=not field.required, **options)


def _refusal(errors: object) -> InputError:
    return InputError(" ".join(list(_messages(errors, ()))[:MAX_REPORTED_ERRORS]))


def _messages(errors: Any, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(errors, str):
        yield f"{'.'.join(path)}: {errors}" if path else errors
    elif isinstance(errors, dict):
        for name, inner in errors.items():
            yield from _messages(
                inner, path if name in ("__all__", "non_field_errors") else (*path, str(name))
            )
    else:
        for index, inner in enumerate(errors):
            yield from _messages(inner, path if isinstance(inner, str) else (*path, str(index)))
