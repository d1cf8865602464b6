"""Turn an archive into a draft study. If anything in it is wrong, nothing is kept."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, BinaryIO

from django import forms
from django.db import transaction

from cogsite.common.locking import in_batches
from cogsite.errors import InputError
from studies import design
from studies.copying.block_settings import cleaned_settings
from studies.copying.description import FILE_NAME, FOREIGN, IMAGE_FIELDS, damaged, images_in, read_description
from studies.copying.json_input import filled_in
from studies.models import Attribute, Collection, Project, Stimulus, StimulusSet, Study
from studies.quality.form import RulesForm
from studies.quality.settings import default_rules
from studies.stimuli.images import content_hash, store_stimulus
from studies.stimuli.imaging.archives import unpack
from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.limits import OutOfMemory, within_memory
from studies.storage import files

ROWS_PER_TRANSACTION = 250
PROJECT_DELETED = "The project was deleted."

AttributeForm = forms.modelform_factory(Attribute, fields=Attribute.FIELDS)


@dataclass(frozen=True)
class Staged:
    collections: list[Collection]
    # By file name.
    stimuli: dict[str, Stimulus]


class Archive:
    """Opening one checks its description. The file must stay open until the import ends."""

    def __init__(self, file: BinaryIO) -> None:
        entries = {entry.path: entry for entry in unpack("archive.zip", file)}
        # Unzipping and zipping again often puts everything in a folder.
        found = [path for path in entries if path.name == FILE_NAME]
        if len(found) != 1:
            raise InputError(FOREIGN)
        self._entries = {
            str(path.relative_to(found[0].parent)): entry
            for path, entry in entries.items()
            if path.is_relative_to(found[0].parent)
        }
        self.description = read_description(self._entries[FILE_NAME].read())
        self.name: str = self.description["study"]["name"]
        for image in images_in(self.description):
            if image["file"] not in self._entries:
                raise damaged(f"It lacks {image['file']}.")

    def stage(self, hidden: Project, store: files.Store, report: Callable[[float], None]) -> Staged:
        """Put the images into a project from `deletion.staging`. This slow step holds no lock for long."""
        images, stimuli = images_in(self.description), {}
        for done, image in enumerate(images, start=1):
            try:
                with within_memory():
                    stimuli[image["file"]] = self._store(store, image)
            except OutOfMemory as error:
                raise InputError(f"{image['name']}: {error}") from error
            except InputError as error:
                raise damaged(f"{image['file']}: {error}") from error
            report(done / len(images))
        parts = self.description["collections"]
        return Staged([_create_collection(part, hidden, stimuli) for part in parts], stimuli)

    @transaction.atomic
    def create_study(self, project: Project, staged: Staged, *, by: str) -> Study:
        if not Project.objects.select_for_update(no_key=True).filter(pk=project.pk):
            raise InputError(PROJECT_DELETED)
        for collection in staged.collections:
            collection.project = project
            collection.save(update_fields=["project"])
        try:
            return _create(self.description, project, staged, by)
        except InputError as error:
            raise damaged(error) from error

    def _store(self, store: files.Store, image: dict[str, Any]) -> Stimulus:
        data = self._entries[image["file"]].read()
        if content_hash(data) != image["sha256"]:
            raise InputError("It is not the file that was exported.")
        decoded = decode(data)
        fields = {name: image[name] for name in IMAGE_FIELDS if name in image}
        suffix = f".{decoded.format.lower()}"
        return store_stimulus(
            store, source=data, suffix=suffix, image=decoded.image, lossless=bool(image["set"]), **fields
        )


def _create(description: dict[str, Any], project: Project, staged: Staged, by: str) -> Study:
    rules = filled_in(RulesForm, default_rules() | description["rules"]).cleaned_data
    study = design.create_study(project=project, rules=rules, by=by, **description["study"])
    renamed: dict[str, str] = {}
    for part in description["blocks"]:
        renamed |= _create_block(part, study, staged)
    if problems := design.problems(study):
        raise InputError(" ".join(problems))
    # The steps above are not the researcher's own changes.
    study.changes.all().delete()
    design.record(study, "Imported the study from an archive.", by)
    for old, new in renamed.items():
        design.record(study, f"“{old}” is called “{new}” here: this project words “{old}” differently.", by)
    return study


def _create_collection(part: dict[str, Any], project: Project, stimuli: dict[str, Stimulus]) -> Collection:
    collection = project.collections.create(name=part["name"])
    in_trials = {image["set"] for image in part["images"] if not image["example_only"]}
    sets = {
        name: StimulusSet(collection=collection, name=name, dropped=name not in in_trials)
        for name in dict.fromkeys(image["set"] for image in part["images"] if image["set"])
    }
    for new_sets in in_batches(sets.values(), ROWS_PER_TRANSACTION):
        StimulusSet.objects.bulk_create(new_sets)
    for image in part["images"]:
        stimulus = stimuli[image["file"]]
        stimulus.collection, stimulus.set = collection, sets.get(image["set"])
        stimulus.dropped = image["example_only"] and not image["set"]
    for images in in_batches(part["images"], ROWS_PER_TRANSACTION):
        Stimulus.objects.bulk_create(stimuli[image["file"]] for image in images)
    return collection


def _create_block(part: dict[str, Any], study: Study, staged: Staged) -> dict[str, str]:
    """Returns the attributes that needed another key."""
    keys = dict(_adopt(values, study.project) for values in part["attributes"])
    settings = dict(part["settings"])
    # An id or a key here could point at what the project already holds.
    if settings.keys() & {"collection", "attributes"}:
        raise InputError("A block’s settings cannot name a collection or attributes.")
    if part["collection"] is not None:
        settings["collection"] = staged.collections[part["collection"]].pk
    if keys:
        settings["attributes"] = list(keys.values())
    block = design.add_block(
        study, part["kind"], cleaned_settings(part["kind"], settings, study.project), by=""
    )
    # A block that comes early would otherwise go to the front, wherever it stood.
    design.move_block(block, study.blocks.count(), by="")
    for example in map(dict, part["examples"]):
        key = example.pop("attribute", "")
        stimulus = staged.stimuli[example.pop("file")]
        design.add_example(block, stimulus=stimulus, attribute=keys.get(key, key), by="", **example)
    return {old: new for old, new in keys.items() if old != new}


def _adopt(values: dict[str, Any], project: Project) -> tuple[str, str]:
    """An attribute's key in the archive and in the library, where no other wording is overwritten."""
    attribute = filled_in(AttributeForm, values, instance=Attribute(project=project)).instance
    key, numbers = attribute.key, count(2)
    while present := project.attributes.filter(key=attribute.key).first():
        if present.snapshot() == attribute.snapshot():
            return key, present.key
        attribute.key = f"{key[:34]}_{next(numbers)}"
    attribute.save()
    return key, attribute.key
