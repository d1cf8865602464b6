"""What a browser may send."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

A_YEAR_MS = 365 * 24 * 3600 * 1000

Measure = Annotated[float, Meta(ge=0, le=A_YEAR_MS)]
# No database stores a NUL in text.
Text = Annotated[str, Meta(max_length=4000, pattern=r"^[^\x00]*$")]


class Nothing(Struct):
    pass


class Withdrawal(Struct):
    browser_key: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{20,64}\Z")]


class Enrolment(Withdrawal):
    parameters: dict[str, Text] = {}
    typed_id: Text = ""
    ticket: Text = ""
    consented: bool = False
    utc_offset_minutes: Annotated[int, Meta(ge=-1440, le=1440)] | None = None


class Leaving(Struct):
    outcome: Literal["no_consent", "incompatible_device"]
    # False for a preview, and for someone who has left before.
    count: bool = True


class Viewing(Struct, omit_defaults=True):
    viewport_width: Measure | None = None
    viewport_height: Measure | None = None
    pixel_ratio: Measure | None = None
    image_width: Measure | None = None
    image_height: Measure | None = None
    exposure_ms: Measure | None = None
    exposure_interrupted: bool | None = None
    focus_losses: Measure | None = None
    resumed: bool = False
    automated: bool = False
    input: Literal["mouse", "touch", "pen", "keyboard"] | None = None


class Answer(Struct):
    answer: dict[str, Any]
    response_ms: Measure
    viewing: Viewing | None = None


class IncidentReport(Struct):
    kind: Literal["image_retry"]
    trial_number: Annotated[int, Meta(ge=1, le=1_000_000)]
