import io
import json
import zipfile
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import transaction
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from PIL import Image

from cogsite.errors import InputError
from studies import design
from studies.copying.block_settings import attributes_of, settings_of
from studies.copying.cloning import clone_study
from studies.copying.description import STUDY_SETTINGS
from studies.copying.imports import discard_used_archives, imports_of
from studies.copying.packing import write_archive
from studies.copying.unpacking import Archive
from studies.models import Attribute, Block, Collection, Project, Stimulus, Study
from studies.projects.access import create_project
from studies.stimuli.images import set_dropped
from studies.stimuli.imaging import limits
from studies.stimuli.uploads.importing import start_upload
from studies.storage import deletion, files
from tests.support.builders import (
    Visitor,
    admin_url,
    make_sets,
    photograph,
    picture,
    run_jobs,
    stored_files,
    upload,
    zipped,
)

# Written by the first release. Never make it again: it stands for the archives that people hold.
VERSION_1 = Path(__file__).parents[1] / "api" / "version-1-study.zip"
examples = hypothesis_settings(
    max_examples=50, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.fixture
def full(draft):
    """Every kind of block, with examples from the studied collection and from another."""
    project = draft.project
    singles = Collection(project=project, name="Singles")
    start_upload(collection=singles, uploaded=[(f"{n}.png", upload("x", picture(n))) for n in range(3)])
    run_jobs()
    asked = [project.attributes.get(key=key).snapshot() for key in ("funny", "exciting")]
    rating = design.add_block(draft, "rating", {"collection": singles, "attributes": asked}, by="")
    right = {"attribute": "funny", "lowest": 4, "highest": 5}
    design.add_example(rating, kind="check", stimulus=singles.stimuli.first(), by="", **right)
    ranking = draft.blocks.get(kind="ranking")
    obvious = make_sets(project, 2, conditions=("sharp", "blurred")).stimuli.first()
    design.add_example(ranking, kind="practice", stimulus=obvious, feedback="The sharp one.", by="")
    design.move_block(design.add_block(draft, "screening", {"min_width": 600}, by=""), 1, by="")
    design.add_block(draft, "questionnaire", {"own": "Hand? | Left | Right"}, by="")
    design.add_block(draft, "debriefing", {"text": "Thank you."}, by="")
    design.set_rules(draft, draft.rules | {"fastest_ms": 450}, by="")
    design.set_recruitment(draft, "prolific", {"completed": "SECRETCODE"}, by="")
    ranking.collection.stimuli.update(credit="A. Photographer, CC0", recipe={"seed": 7})
    Study.objects.update(target=30, reward="1.50", language="de")
    draft.refresh_from_db()
    return draft


@pytest.fixture
def elsewhere(researcher):
    return create_project(name="Elsewhere", owner=researcher)


def packed(study):
    file = io.BytesIO()
    write_archive(study, file)
    return file.getvalue()


def unpacked(data, project):
    archive = Archive(io.BytesIO(data))
    with deletion.staging() as hidden, files.storing(project.pk) as store:
        return archive.create_study(project, archive.stage(hidden, store, lambda done: None), by="")


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed(path, value):
    """The version 1 archive, with one value of its description replaced."""
    content = members(VERSION_1.read_bytes())
    part = description = json.loads(content["study.json"])
    for step in path[:-1]:
        part = part[step]
    part[path[-1]] = value
    return zipped(content | {"study.json": json.dumps(description)})


def design_of(study):
    blocks = [
        (
            block.kind,
            settings_of(block) | {"collection": None},
            attributes_of(block),
            list(block.examples.values_list("kind", "stimulus__name", "attribute", "lowest", "feedback")),
        )
        for block in study.blocks.all()
    ]
    return blocks, study.rules, [getattr(study, name) for name in STUDY_SETTINGS if name != "name"]


def everything_stored():
    rows = [model._base_manager.count() for model in (Project, Study, Block, Collection, Stimulus, Attribute)]
    return rows, stored_files()


def test_clone_has_the_design_and_nothing_of_the_recruitment(admin, full):
    admin.post(admin_url(full, "clone"), {"name": "Again"})
    clone = Study.objects.get(name="Again")
    assert design_of(clone) == design_of(full)
    assert (clone.project, clone.platform, clone.recruitment) == (full.project, "link", {})
    assert clone.link_key != full.link_key


def test_clone_of_a_frozen_study_can_change_and_leaves_it_alone(study):
    Visitor(study).complete()
    before = design_of(study)
    clone = clone_study(study, by="")
    design.remove_block(clone.blocks.get(kind="instructions"), by="")
    assert (clone.state, clone.participants.count()) == ("draft", 0)
    assert design_of(study) == before


def test_archive_brings_the_design_and_exports_again_unchanged(admin, full, elsewhere):
    data = b"".join(admin.get(admin_url(full, "archive")).streaming_content)
    admin.post(admin_url(elsewhere, "import_study"), {"archive": upload("a.zip", data)})
    run_jobs()
    imported = elsewhere.studies.get()
    assert design_of(imported) == design_of(full)
    assert json.loads(members(packed(imported))["study.json"]) == json.loads(members(data)["study.json"])
    assert b"SECRETCODE" not in members(data)["study.json"]
    assert full.link_key.encode() not in members(data)["study.json"]
    # Four triples, three singles, and the one pair of the practice trial.
    assert Stimulus.objects.filter(collection__project=elsewhere).count() == 17
    assert elsewhere.attributes.count() == full.project.attributes.count()


def test_participants_get_the_same_pixels(project, elsewhere):
    turned, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.open(photograph(0)).save(turned, "JPEG", exif=exif)
    sent = [
        ("a/turned.jpg", upload("x", turned.getvalue())),
        ("a/large.png", upload("x", picture(1, (1500, 90)))),
    ]
    collection = Collection(project=project, name="Pairs")
    start_upload(collection=collection, uploaded=sent, layout="set_folders")
    run_jobs()
    study = design.create_task_study("ranking", collection=collection, name="Pixels", by="")
    copied = unpacked(packed(study), elsewhere).blocks.get(kind="ranking").collection
    here, there = (
        {s.name: files.read(s.display.name) for s in c.stimuli.all()} for c in (collection, copied)
    )
    assert len(here) == 2 and here == there


def test_frozen_study_exports_what_participants_were_shown(study, triples, elsewhere):
    never_shown, shown = triples.sets.all()[:2]
    set_dropped(never_shown, True)
    visitor = Visitor(study, participant="WORKER42").complete()
    set_dropped(never_shown, False)
    set_dropped(shown, True)
    study.refresh_from_db()
    data = packed(study)
    names = unpacked(data, elsewhere).blocks.get(kind="ranking").collection.kept_sets.values_list("name")
    assert [name for (name,) in names] == ["scene 1", "scene 2", "scene 3"]
    assert not any(text.encode() in members(data)["study.json"] for text in ("WORKER42", visitor.row.code))


def test_other_wording_in_the_library_is_neither_used_nor_overwritten(full, elsewhere):
    elsewhere.attributes.filter(key="funny").update(question="Is it odd?")
    for _ in range(2):
        block = unpacked(packed(full), elsewhere).blocks.get(kind="rating")
        assert attributes_of(block)[0]["key"] == block.examples.get().attribute == "funny_2"
    assert attributes_of(block)[0]["question"] == full.project.attributes.get(key="funny").question
    assert elsewhere.attributes.get(key="funny").question == "Is it odd?"


def test_study_that_could_not_open_is_not_exported(draft):
    design.remove_block(draft.blocks.first(), by="")
    with pytest.raises(InputError, match="no consent block"):
        packed(draft)


def test_version_1_still_opens_and_takes_participants(project):
    study = unpacked(VERSION_1.read_bytes(), project)
    kinds = ["consent", "instructions", "screening", "ranking", "rating", "questionnaire", "debriefing"]
    assert [block.kind for block in study.blocks.all()] == kinds
    assert (study.language, study.target, study.rules["fastest_ms"]) == ("de", 30, 450)
    design.set_state(study, "open", by="")
    trials = Visitor(study).enrol().row.trials
    assert [trials.filter(block__kind=kind).count() for kind in ("ranking", "rating")] == [5, 3]


def test_archive_opens_from_a_folder_and_ignores_other_members(project):
    content = {f"Pilot/{name}": data for name, data in members(VERSION_1.read_bytes()).items()}
    _, before = everything_stored()
    unpacked(zipped(content | {"../../extra.png": picture()}), project)
    written = everything_stored()[1] - before
    assert len(written) == 3 * 17 and not any("extra" in path.name for path in written)


FIRST_IMAGE = ("collections", 0, "images", 0)
BAD_ARCHIVES = {
    "not a zip, or it is damaged": lambda: VERSION_1.read_bytes()[:-200],
    "not a study archive": lambda: zipped({"cat.png": picture()}),
    "that cogsite wrote": lambda: changed(["format"], "another-tool"),
    "newer cogsite": lambda: changed(["version"], 2),
    "not valid JSON": lambda: zipped({"study.json": "[" * 100_000}),
    "lacks ../cogsite.sqlite3": lambda: changed([*FIRST_IMAGE, "file"], "../cogsite.sqlite3"),
    "Two images have the file": lambda: changed([*FIRST_IMAGE, "file"], "images/00002.png"),
    "not the file that was exported": lambda: changed(["collections", 1, "images", 2, "sha256"], "0"),
    "sets_per_participant": lambda: changed(["blocks", 3, "settings", "sets_per_participant"], 0),
    "cannot name a collection": lambda: changed(["blocks", 3, "settings", "collection"], 1),
    "need 5 anchors": lambda: changed(["blocks", 4, "attributes", 0, "anchors"], "One"),
    "must lie from 1 to 5": lambda: changed(["blocks", 4, "examples", 0, "highest"], 9),
    "no consent block": lambda: changed(["blocks", 0, "kind"], "instructions"),
}


@pytest.mark.parametrize("reason", BAD_ARCHIVES)
def test_bad_archive_is_explained_and_leaves_nothing(admin, project, reason):
    before = everything_stored()
    sent = {"archive": upload("a.zip", BAD_ARCHIVES[reason]())}
    page = admin.post(admin_url(project, "import_study"), sent)
    run_jobs()
    discard_used_archives()
    if imports_of(project).exists():
        page = admin.get(project.get_absolute_url())
    assert reason in page.text
    assert everything_stored() == before


def test_zip_limits_apply(project, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNZIPPED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        unpacked(VERSION_1.read_bytes(), project)


def test_commands_pack_and_unpack(full, researcher, tmp_path):
    call_command("pack", full.slug, out=tmp_path / "a.zip")
    before = everything_stored()
    with pytest.raises(InputError, match="no account"):
        call_command("unpack", tmp_path / "a.zip", owner="nobody")
    assert everything_stored() == before
    call_command("unpack", tmp_path / "a.zip", owner="researcher")
    imported = Study.objects.exclude(project=full.project).get(project__memberships__user=researcher)
    assert design_of(imported) == design_of(full)


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(min(len(value), 7)):
            yield (*path, step)
            yield from paths_in(value[step], (*path, step))


def imports_or_is_refused(data, project):
    """Any other exception fails the test."""
    with transaction.atomic():
        try:
            assert design.problems(unpacked(data, project)) == []
        except InputError:
            assert not project.studies.exists() and not project.collections.exists()
        transaction.set_rollback(True)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=3,
)


def test_no_description_gives_anything_but_a_study_or_a_message(project):
    description = json.loads(members(VERSION_1.read_bytes())["study.json"])
    paths = list(paths_in(description))

    def value_at(path):
        part = description
        for step in path:
            part = part[step]
        return part

    @examples
    @given(st.sampled_from(paths), ANY_JSON | st.sampled_from(paths).map(value_at))
    def check(path, value):
        imports_or_is_refused(changed(path, value), project)

    check()


def test_no_damage_gives_anything_but_a_study_or_a_message(project):
    whole = VERSION_1.read_bytes()

    @examples
    @given(st.integers(0, len(whole)), st.integers(0, 8), st.binary(max_size=8))
    def check(start, length, noise):
        imports_or_is_refused(whole[:start] + noise + whole[start + length :], project)

    check()
