"""Write a study's design, and exactly the images it shows, as one zip."""

import json
from pathlib import PurePosixPath
from typing import IO, Any

import msgspec
from django.core.files.storage import default_storage
from django.db.models import Q
from django.http import StreamingHttpResponse

from cogsite.errors import InputError
from studies import design
from studies.blocks import TYPES
from studies.copying import description
from studies.copying.block_settings import attributes_of, settings_of
from studies.models import Block, Participant, Stimulus, Study
from studies.stimuli.imaging import limits
from studies.storage import files
from studies.storage.downloads import Member, zip_chunks, zip_download

# No less than a zip adds to each member for its headers, and for each byte by Deflate's block marks.
ZIP_BYTES_PER_MEMBER, ZIP_BYTES_PER_BYTE = 300, 1.001
_COLUMNS = ("pk", "source", "source_bytes", "content_hash", "collection", "collection__name", "set__name")


def archive_download(study: Study) -> StreamingHttpResponse:
    return zip_download(f"{study.slug}-study.zip", _archive_members(study))


def write_archive(study: Study, target: IO[bytes]) -> None:
    target.writelines(zip_chunks(_archive_members(study)))


def _archive_members(study: Study) -> list[Member]:
    """Every refusal comes here, since a download that has started can no longer say why it stops."""
    if problems := design.problems(study):
        raise InputError(f"Only a study that could open can be exported. {' '.join(problems)}")
    blocks = list(study.blocks.all())
    in_trials = {pk for block in blocks for pk in _main_stimuli(block)}
    shown = in_trials.union(*map(_example_stimuli, blocks))
    if len(shown) > description.MAX_IMAGES:
        raise InputError(f"An archive can hold {description.MAX_IMAGES:,} images, not {len(shown):,}.")
    # Plain rows, as making 10,000 models would hold up the download.
    stimuli = list(Stimulus.objects.filter(pk__in=shown).values(*_COLUMNS, *description.IMAGE_FIELDS))
    members = {
        stimulus["pk"]: f"images/{number:05}{PurePosixPath(stimulus['source']).suffix}"
        for number, stimulus in enumerate(stimuli, start=1)
    }
    described = _describe(study, blocks, stimuli, members, in_trials)
    content = msgspec.json.format(json.dumps(described, ensure_ascii=False), indent=1).encode()
    # Whatever could not be imported is refused here, while the study is still at hand.
    try:
        description.read_description(content)
    except InputError as error:
        raise InputError(f"This study does not fit in an archive. {error.__cause__}") from error
    sizes = [
        len(content),
        *(each["source_bytes"] or default_storage.size(each["source"]) for each in stimuli),
    ]
    if ZIP_BYTES_PER_BYTE * sum(sizes) + ZIP_BYTES_PER_MEMBER * len(sizes) > limits.MAX_ZIP_BYTES:
        raise InputError(f"The images exceed an archive’s {limits.MAX_ZIP_BYTES / limits.GIGABYTE:g} GB.")
    images = [(members[each["pk"]], files.read_in_chunks(each["source"])) for each in stimuli]
    return [(description.FILE_NAME, [content]), *images]


def _main_stimuli(block: Block) -> set[int]:
    frozen = block.study.is_frozen
    slots = block.slots.filter(pool=Participant.Kind.REAL) if frozen else TYPES[block.kind].slots(block)
    return {pk for slot in slots for pk in slot.stimuli}


def _example_stimuli(block: Block) -> set[int]:
    whole_sets = TYPES[block.kind].shows_sets
    shown = Q(set__stimuli__examples__block=block) if whole_sets else Q(examples__block=block)
    return set(Stimulus.objects.filter(shown).values_list("pk", flat=True))


def _describe(
    study: Study,
    blocks: list[Block],
    stimuli: list[dict[str, Any]],
    members: dict[int, str],
    in_trials: set[int],
) -> dict[str, Any]:
    collections: dict[int, dict[str, Any]] = {}
    for stimulus in stimuli:
        listed = collections.setdefault(
            stimulus["collection"], {"name": stimulus["collection__name"], "images": []}
        )
        listed["images"].append(
            {
                "file": members[stimulus["pk"]],
                "sha256": stimulus["content_hash"],
                "set": stimulus["set__name"] or "",
                "example_only": stimulus["pk"] not in in_trials,
                **{name: stimulus[name] for name in description.IMAGE_FIELDS},
            }
        )
    return {
        "format": description.FORMAT,
        "version": description.VERSION,
        "study": description.StudyPart(study).data,
        "rules": study.rules,
        "blocks": [_describe_block(block, list(collections), members) for block in blocks],
        "collections": list(collections.values()),
    }


def _describe_block(block: Block, collection_ids: list[int], members: dict[int, str]) -> dict[str, Any]:
    settings = settings_of(block)
    return {
        "kind": block.kind,
        "collection": collection_ids.index(block.collection_id) if block.collection_id else None,
        "settings": {name: settings[name] for name in settings if name not in ("collection", "attributes")},
        "attributes": attributes_of(block),
        "examples": [
            {"file": members[example.pop("stimulus")], **example}
            for example in map(dict, block.examples.values("stimulus", *description.EXAMPLE_FIELDS))
        ],
    }
