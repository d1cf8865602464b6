"""Collections, uploads, sets and images."""

from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cogsite.api.base import FILE, Children, Detail, ProjectRoute
from cogsite.api.jobs import JobSerializer
from cogsite.errors import InputError
from studies.copying.json_input import Strict
from studies.models import Collection, Project, Stimulus, StimulusSet, Upload
from studies.stimuli import corrections
from studies.stimuli.collection_zip import download_images
from studies.stimuli.images import rename, set_dropped, with_sizes
from studies.stimuli.imaging.tagging import tagged_as_srgb
from studies.stimuli.names.corrections import parse_corrections
from studies.stimuli.uploads.importing import start_replacement, start_upload
from studies.stimuli.uploads.set_tables import TABLE_OPTIONS, read_set_table
from studies.storage import files
from studies.storage.downloads import file_download
from studies.tables import Declarations, check_table_size
from studies.tables.declarations import OPTIONS


class CollectionSerializer(Strict, serializers.ModelSerializer[Collection]):
    image_count = serializers.IntegerField(read_only=True)
    set_count = serializers.IntegerField(read_only=True)

    class Meta:
        model = Collection
        fields = ["id", "project", "name", "image_count", "set_count", "created_at"]
        read_only_fields = ["project"]


class UploadSerializer(serializers.ModelSerializer[Upload]):
    job = JobSerializer()
    problems = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField()),
        help_text="[path, reason] for everything that was left out.",
    )
    notes = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()),
        help_text="From a heading to the images or sets that were replaced, added to or told apart.",
    )

    class Meta:
        model = Upload
        fields = ["id", "collection", "layout", "job", "problems", "notes", "account", "matches"]


class UploadFiles(serializers.Serializer[Any]):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), help_text="Images or zips."
    )
    paths = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Each file's path, such as cat/sharp.jpg."
    )
    layout = serializers.ChoiceField(Upload.Layout.choices, default=Upload.Layout.SINGLE.value)
    table = serializers.FileField(required=False, help_text="For the layout `table`: CSV or xlsx.")
    image_names = serializers.CharField(
        required=False, allow_blank=True, help_text="For the table's names: lines such as `f4 = face4.jpg`."
    )

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            f"table_{option}": serializers.ListField(
                child=serializers.CharField(), required=False, help_text=OPTIONS[option].about
            )
            for option in TABLE_OPTIONS
        }


class ReplacementFile(serializers.Serializer[Any]):
    file = serializers.FileField()


class WithDropped(serializers.Serializer[Any]):
    dropped = serializers.BooleanField(default=False, help_text="Add what is dropped, under `dropped/`.")


class SetSerializer(serializers.ModelSerializer[StimulusSet]):
    images: Any = serializers.PrimaryKeyRelatedField(source="stimuli", many=True, read_only=True)

    class Meta:
        model = StimulusSet
        fields = ["id", "collection", "name", "dropped", "note", "images"]


class ImageSerializer(serializers.ModelSerializer[Stimulus]):
    class Meta:
        model = Stimulus
        exclude = ["source", "display", "thumbnail", "lossless", "source_bytes", "from_upload"]


class Dropping(Strict):
    dropped = serializers.BooleanField()


class Rendition(serializers.Serializer[Any]):
    rendition = serializers.ChoiceField(
        ["display", "source", "thumbnail"], default="display", help_text="`display` is what participants see."
    )


class Collections(Children):
    """A project's collections. A new one is empty until you upload to it."""

    model = Project
    serializer_class = CollectionSerializer

    def get_queryset(self) -> QuerySet[Collection]:
        return with_sizes(self.subject.collections.all())

    @extend_schema(responses={201: CollectionSerializer})
    def post(self, request: Request, pk: int) -> Response:
        collection = self.subject.collections.create(**self.body())
        return self.show(self.get_queryset().get(pk=collection.pk), 201)


class OneCollection(ProjectRoute):
    """A collection."""

    model = Collection
    serializer_class = CollectionSerializer

    def get(self, request: Request, pk: int) -> Response:
        return self.show(with_sizes(Collection.objects.all()).get(pk=pk))

    def patch(self, request: Request, pk: int) -> Response:
        if values := self.body():
            rename(self.subject, **values)
        return self.get(request, pk)


class CollectionZip(ProjectRoute):
    """Download the kept images: those of sets as lossless PNG files, and single ones as uploaded."""

    model = Collection

    @extend_schema(parameters=[WithDropped], responses=FILE)
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        return download_images(self.subject, with_dropped=self.query(WithDropped)["dropped"])


class Uploads(Children):
    """Files on their way into a collection. A bad file is listed in `problems`, and the rest are kept."""

    model = Collection
    serializer_class = UploadSerializer
    parser_classes = [parsers.MultiPartParser]

    def get_queryset(self) -> QuerySet[Upload]:
        return self.subject.uploads.select_related("job").defer("files", "table")

    @extend_schema(request=UploadFiles, responses={202: UploadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        body = self.body(UploadFiles)
        sent = body["files"]
        paths = body.get("paths") or [file.name for file in sent]
        if len(paths) != len(sent):
            raise InputError("Give one path for each file, or none.")
        if table := body.get("table"):
            check_table_size(table.size, table.name)
            declared = Declarations.parse(
                {option: body.get(f"table_{option}", ()) for option in TABLE_OPTIONS}
            )
            table = read_set_table(table.read(), table.name, collection=self.subject, declared=declared)
        upload = start_upload(
            collection=self.subject,
            uploaded=list(zip(paths, sent, strict=True)),
            layout=body["layout"],
            table=table,
            image_names=parse_corrections(body.get("image_names", "")),
            by=self.by,
        )
        return self.show(upload, 202)


class Sets(Children):
    """A collection's sets: images that are shown together, one for each condition."""

    model = Collection
    serializer_class = SetSerializer

    def get_queryset(self) -> QuerySet[StimulusSet]:
        return self.subject.sets.prefetch_related("stimuli")


class Images(Children):
    """All of a collection's images, those in sets among them."""

    model = Collection
    serializer_class = ImageSerializer

    def get_queryset(self) -> QuerySet[Stimulus]:
        return self.subject.stimuli.all()


class Droppable(Detail):
    """What is dropped stays out of runs and studies that have not started."""

    @extend_schema(request=Dropping)
    def patch(self, request: Request, pk: int) -> Response:
        if values := self.body(Dropping):
            if isinstance(self.subject, Stimulus) and self.subject.set_id:
                raise InputError(
                    f"This image is in set {self.subject.set_id}. Drop or restore the whole set."
                )
            set_dropped(self.subject, values["dropped"])
        return self.show(self.subject)

    @extend_schema(description="Unless real participants have started a study that shows it.")
    def delete(self, request: Request, pk: int) -> Response:
        corrections.delete(self.subject, by=self.by)
        return Response(status=204)


class OneSet(Droppable):
    model = StimulusSet
    serializer_class = SetSerializer


class OneImage(Droppable):
    model = Stimulus
    serializer_class = ImageSerializer


class Replacement(ProjectRoute):
    """Upload a file to take an image's place, under a new id. If the file is bad, the old image stays."""

    model = Stimulus
    serializer_class = UploadSerializer
    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=ReplacementFile, responses={202: UploadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        return self.show(start_replacement(image=self.subject, by=self.by, **self.body(ReplacementFile)), 202)


class ImageFile(ProjectRoute):
    """Download an image."""

    model = Stimulus

    @extend_schema(parameters=[Rendition], responses=FILE)
    def get(self, request: Request, pk: int) -> FileResponse:
        rendition = self.query(Rendition)["rendition"]
        file = getattr(self.subject, rendition)
        name = PurePosixPath(self.subject.name).stem + PurePosixPath(file.name).suffix
        if rendition == "source":
            return file_download(name, file.name)
        return FileResponse(BytesIO(tagged_as_srgb(files.read(file.name))), as_attachment=True, filename=name)
