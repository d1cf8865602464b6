"""The field in which a researcher joins or parts image names."""

from typing import Any

from django import forms

from cogsite.errors import InputError
from studies.stimuli.names.corrections import parse_corrections, write_corrections


class ImageNamesField(forms.Field):
    """Its value is the corrections that `match_names` takes."""

    def __init__(self, **options: Any) -> None:
        defaults: dict[str, Any] = {
            "label": "Image names",
            "required": False,
            "widget": forms.Textarea({"rows": 3, "spellcheck": "false"}),
            "help_text": "Names match whatever their capitals, and if one omits folders or the extension. "
            "To join others, write a line such as “f4 = face4.jpg” or “*.png = *.jpg”. "
            "The line “f4 =” keeps a name apart.",
        }
        super().__init__(**defaults | options)

    def prepare_value(self, value: Any) -> Any:
        return write_corrections(value) if isinstance(value, dict) else value

    def to_python(self, value: Any) -> dict[str, str]:
        try:
            return parse_corrections((value or "").replace("\0", ""))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
