"""A study's blocks and their examples."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cogsite.api.base import Children, Detail
from cogsite.errors import InputError
from studies import design
from studies.blocks import TYPES
from studies.blocks.base import BlockType
from studies.copying.block_settings import attributes_of, cleaned_settings, settings_of
from studies.copying.description import EXAMPLE_FIELDS
from studies.copying.json_input import Strict, filled_in, serializer_for
from studies.models import Block, Example, Stimulus, Study


class BlockSerializer(serializers.ModelSerializer[Block]):
    settings = serializers.SerializerMethodField()
    attributes = serializers.SerializerMethodField(help_text="In the wording that participants see.")

    class Meta:
        model = Block
        fields = ["id", "study", "position", "kind", "settings", "attributes"]

    def get_settings(self, block: Block) -> dict[str, Any]:
        return settings_of(block)

    def get_attributes(self, block: Block) -> list[dict[str, Any]]:
        return attributes_of(block)


class NewBlock(Strict):
    kind = serializers.ChoiceField(list(TYPES))
    settings = serializers.DictField(default={})


class BlockChange(Strict):
    settings = serializers.DictField(help_text="Those to change. The others keep their values.")
    position = serializers.IntegerField(min_value=1, max_value=1000)


class ExampleSerializer(Strict, serializers.ModelSerializer[Example]):
    image = serializers.IntegerField(source="stimulus_id")

    class Meta:
        model = Example
        fields = ["id", "block", "image", *EXAMPLE_FIELDS]
        read_only_fields = ["block"]


def _documented(type_: BlockType) -> type[Strict]:
    """`NewBlock` for one kind, with its form's settings spelt out for the schema."""
    settings = serializer_for(type_.form, f"{type_.label}Settings", type_.initial)
    fields = {"kind": serializers.ChoiceField([type_.kind]), "settings": settings(required=False)}
    return type(f"{type_.label}Block", (Strict,), fields | {"__doc__": type_.summary})


ANY_NEW_BLOCK = PolymorphicProxySerializer(
    "NewBlock", {kind: _documented(type_) for kind, type_ in TYPES.items()}, resource_type_field_name="kind"
)


class Blocks(Children):
    """A study's blocks. A new one goes before any debriefing; consent and screening go first."""

    model = Study
    serializer_class = BlockSerializer

    def get_queryset(self) -> QuerySet[Block]:
        return self.subject.blocks.all()

    @extend_schema(request=ANY_NEW_BLOCK, responses={201: BlockSerializer})
    def post(self, request: Request, pk: int) -> Response:
        body = self.body(NewBlock)
        settings = TYPES[body["kind"]].initial_in(self.subject.language) | body["settings"]
        values = cleaned_settings(body["kind"], settings, self.subject.project)
        return self.show(design.add_block(self.subject, body["kind"], values, by=self.by), 201)


class OneBlock(Detail):
    """A block. It cannot change once a real participant has enrolled."""

    model = Block
    serializer_class = BlockSerializer

    @extend_schema(request=BlockChange)
    def patch(self, request: Request, pk: int) -> Response:
        block, body = self.subject, self.body(BlockChange)
        with transaction.atomic():
            if "settings" in body:
                type_, values = TYPES[block.kind], settings_of(block) | body["settings"]
                form = filled_in(type_.form_for(block), values, type_.choices(block.study.project))
                design.change_block(block, form.cleaned_data, by=self.by)
            if "position" in body:
                design.move_block(block, body["position"] - block.position, by=self.by)
        block.refresh_from_db()
        return self.show(block)

    def delete(self, request: Request, pk: int) -> Response:
        design.remove_block(self.subject, by=self.by)
        return Response(status=204)


class Examples(Children):
    """An image task's practice and known-answer items."""

    model = Block
    serializer_class = ExampleSerializer

    def get_queryset(self) -> QuerySet[Example]:
        return self.subject.examples.all()

    @extend_schema(responses={201: ExampleSerializer})
    def post(self, request: Request, pk: int) -> Response:
        values = self.body()
        own = Stimulus.objects.filter(collection__project=self.subject.study.project)
        if not own.filter(pk=values["stimulus_id"]).exists():
            raise InputError("image: This project has no such image.")
        with transaction.atomic():
            design.add_example(self.subject, by=self.by, **values)
            return self.show(self.get_queryset().last(), 201)


class OneExample(Detail):
    """A practice or known-answer item."""

    model = Example
    serializer_class = ExampleSerializer

    def delete(self, request: Request, pk: int) -> Response:
        design.remove_example(self.subject, by=self.by)
        return Response(status=204)
