"""The format of an archive's `study.json`. Every later release must still read each earlier version."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from rest_framework import serializers

from cogsite.errors import InputError
from studies.blocks import TYPES
from studies.copying.json_input import Strict, checked, parse_json
from studies.models import Collection, Example, Stimulus, StimulusSet, Study
from studies.stimuli.imaging.limits import MAX_ZIP_FILES

FILE_NAME = "study.json"
FORMAT = "cogsite-study"
VERSION = 1
MAX_BYTES = 50_000_000
MAX_IMAGES = MAX_ZIP_FILES - 1
# The import's last step holds the database's write lock, so it must stay short.
MAX_BLOCKS = 100
MAX_EXAMPLES = 200
MAX_ATTRIBUTES = 200

STUDY_SETTINGS = ("name", "title", "language", "target", "idle_minutes", "reward", "expected_minutes")
IMAGE_FIELDS = ("name", "condition", "credit", "recipe", "note")
EXAMPLE_FIELDS = ("kind", "attribute", "lowest", "highest", "feedback")

FOREIGN = f"This is not a study archive: it has no {FILE_NAME} that cogsite wrote."


class StudyPart(Strict, serializers.ModelSerializer[Study]):
    class Meta:
        model = Study
        fields = STUDY_SETTINGS


class ImagePart(Strict, serializers.ModelSerializer[Stimulus]):
    file = serializers.CharField(max_length=100)
    sha256 = serializers.CharField(max_length=64)
    set = serializers.CharField(max_length=255, allow_blank=True, trim_whitespace=False)
    example_only = serializers.BooleanField()
    recipe = serializers.DictField(allow_null=True)

    class Meta:
        model = Stimulus
        fields = ("file", "sha256", "set", "example_only", *IMAGE_FIELDS)
        validators: list[Any] = []
        extra_kwargs = {
            "name": {"trim_whitespace": False},
            "condition": {"required": True, "trim_whitespace": False},
        }


class CollectionPart(Strict, serializers.ModelSerializer[Collection]):
    images = serializers.ListField(child=ImagePart(), max_length=MAX_IMAGES)

    class Meta:
        model = Collection
        fields = ("name", "images")

    def validate_images(self, images: list[dict[str, Any]]) -> list[dict[str, Any]]:
        members = [image for image in images if image["set"]]
        _require_distinct("name", (image["name"] for image in images))
        _require_distinct("set and condition", ((image["set"], image["condition"]) for image in members))
        if any(bool(image["set"]) != bool(image["condition"]) for image in images):
            raise serializers.ValidationError("An image needs both a set and a condition, or neither.")
        sizes = Counter(image["set"] for image in members)
        for image in members:
            if not image["example_only"] and (problem := StimulusSet.size_problem(sizes[image["set"]])):
                raise serializers.ValidationError(f"“{image['set']}” {problem}")
        return images


class ExamplePart(Strict, serializers.ModelSerializer[Example]):
    file = serializers.CharField(max_length=100)

    class Meta:
        model = Example
        fields = ("file", *EXAMPLE_FIELDS)


class BlockPart(Strict):
    """The block's own form checks its settings, and the library's form its attributes."""

    kind = serializers.ChoiceField(list(TYPES))
    # An index into the collections.
    collection = serializers.IntegerField(min_value=0, allow_null=True)
    settings = serializers.DictField()
    attributes = serializers.ListField(child=serializers.DictField(), max_length=MAX_ATTRIBUTES)
    examples = serializers.ListField(child=ExamplePart(), max_length=MAX_EXAMPLES)


class Description(Strict):
    format = serializers.CharField()
    version = serializers.IntegerField(min_value=1)
    study = StudyPart()
    rules = serializers.DictField()
    collections = serializers.ListField(child=CollectionPart(), max_length=MAX_BLOCKS)
    blocks = serializers.ListField(child=BlockPart(), max_length=MAX_BLOCKS)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        files = [image["file"] for image in images_in(attrs)]
        # A file that stood for many images could fill the disk from a small zip.
        _require_distinct("file", files)
        for block in attrs["blocks"]:
            if block["collection"] is not None and block["collection"] >= len(attrs["collections"]):
                raise serializers.ValidationError("A block names a collection that is not listed.")
            if not {example["file"] for example in block["examples"]} <= set(files):
                raise serializers.ValidationError("An example names an image that is not listed.")
        return attrs


def images_in(description: dict[str, Any]) -> list[dict[str, Any]]:
    return [image for collection in description["collections"] for image in collection["images"]]


def read_description(data: bytes) -> dict[str, Any]:
    try:
        if len(data) > MAX_BYTES:
            raise InputError(f"{FILE_NAME} is over the limit of {MAX_BYTES // 10**6} MB.")
        content = parse_json(data)
    except InputError as error:
        raise damaged(error) from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(FOREIGN)
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"A newer cogsite made this archive: its format is version {version}, and this one reads up to "
            f"version {VERSION}. Upgrade cogsite to import it."
        )
    try:
        return checked(Description(data=content))
    except InputError as error:
        raise damaged(error) from error


def damaged(reason: object) -> InputError:
    return InputError(f"The archive is damaged. {reason}")


def _require_distinct(what: str, values: Iterable[object]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise serializers.ValidationError(f"Two images have the {what} {value!r}.")
