from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from studies.admin.table_field import TableField
from studies.models import Project, Upload
from studies.stimuli.admin.image_names import ImageNamesField
from studies.stimuli.imaging import limits
from studies.stimuli.uploads.set_tables import TABLE_OPTIONS
from studies.tables.declarations import OPTIONS

LAYOUT_EXAMPLES = {
    Upload.Layout.SINGLE: "to revise or to rate",
    Upload.Layout.FOLDER_PER_SET: "cat/sharp.jpg, cat/blurred.jpg",
    Upload.Layout.FOLDER_PER_CONDITION: "sharp/cat.jpg, blurred/cat.jpg",
    Upload.Layout.TABLE: "with the columns file, set and condition",
}


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class ManyFiles(forms.FileField):
    widget = ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile[bytes]]:
        return [forms.FileField.clean(self, file) for file in data or [None] * self.required]


class MoreImagesForm(forms.Form):
    files = ManyFiles(  # type: ignore[assignment]
        label="Images or zips",
        # An empty file is named with the other bad ones, instead of stopping the batch.
        allow_empty_file=True,
        widget=ManyFilesInput(
            {
                "data-max-files": settings.DATA_UPLOAD_MAX_NUMBER_FILES - 1,
                "data-max-image-bytes": limits.MAX_IMAGE_BYTES,
                "data-max-zip-bytes": limits.MAX_ZIP_BYTES,
            }
        ),
        help_text="JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP, up to "
        f"{limits.MAX_PIXELS // 10**6} megapixels and {limits.MAX_IMAGE_BYTES / limits.GIGABYTE:g} GB each. "
        f"A zip can hold {limits.MAX_ZIP_FILES:,} files and {limits.MAX_ZIP_BYTES / limits.GIGABYTE:g} GB.",
    )
    # Django keeps only an uploaded file's base name, so the page sends the paths within a folder separately.
    paths = forms.JSONField(required=False, widget=forms.HiddenInput)
    layout = forms.ChoiceField(
        label="These are",
        choices={layout.value: f"{layout.label} ({example})" for layout, example in LAYOUT_EXAMPLES.items()},
        initial=Upload.Layout.SINGLE,
        widget=forms.RadioSelect,
    )
    table = TableField(
        required=False,
        without=tuple(OPTIONS.keys() - TABLE_OPTIONS),
        help_text="CSV or xlsx, with a row for each image of each set.",
    )
    image_names = ImageNamesField()

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # The page sends the table alone to have it shown.
        self.fields["files"].required = "table-preview" not in self.data

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        files, paths = values.pop("files", []), values.pop("paths", None)
        if not (isinstance(paths, list) and len(paths) == len(files)):
            paths = [file.name for file in files]
        return values | {"uploaded": [(str(path), file) for path, file in zip(paths, files, strict=True)]}


class NewImagesForm(MoreImagesForm):
    field_order = ["project", "name"]
    project = forms.ModelChoiceField(Project.objects.none(), empty_label=None)
    name = forms.CharField(label="Name for this collection", max_length=160, initial="Photographs")


class ReplacementForm(forms.Form):
    file = forms.FileField(label="The new image")
