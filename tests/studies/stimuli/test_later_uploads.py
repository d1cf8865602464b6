"""Which set a file belongs to, and what a later upload may do to a set."""

import importlib
from pathlib import PurePosixPath

import pytest
from django.apps import apps

from cogsite.jobs import attempts, queues
from studies.models import Upload
from studies.stimuli import corrections
from studies.stimuli.images import set_dropped
from studies.stimuli.uploads import importing
from studies.stimuli.uploads.set_tables import read_set_table
from studies.stimuli.uploads.upload_problems import outstanding
from studies.storage import files
from tests.support.builders import admin_url, picture, run_jobs, upload, zipped

BAD = b"cut short"


@pytest.fixture
def collection(project):
    return project.collections.create(name="Sets")


@pytest.fixture(params=["set_folders", "condition_folders"])
def layout(request):
    return request.param


def queue(collection, *zips, layout="set_folders", **options):
    """Paths are written with a folder per set. A number or a word stands for a picture."""

    def laid_out(name):
        path = PurePosixPath(name)
        if layout != "condition_folders":
            return name
        return str(path.parent.parent / path.stem / f"{path.parent.name}{path.suffix}")

    def archive(members):
        contents = {
            name: each if isinstance(each, bytes) else picture(each) for name, each in members.items()
        }
        return upload("z.zip", zipped({laid_out(name): content for name, content in contents.items()}))

    uploaded = [("z.zip", archive(members)) for members in zips]
    return importing.start_upload(collection=collection, uploaded=uploaded, layout=layout, **options)


def send(collection, *zips, **options):
    started = queue(collection, *zips, **options)
    run_jobs()
    started.refresh_from_db()
    assert (started.job.state, started.job.error) == ("done", "")
    return started


def kept(collection):
    """By set and condition, the number of the picture."""
    numbers = {picture(number): number for number in range(20)}
    return {
        row.name: {image.condition: numbers[files.read(image.source.name)] for image in row.stimuli.all()}
        for row in collection.kept_sets
    }


def stop_at(progress, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(attempts.Attempt, "report", lambda self, done: done >= progress and 1 / 0)
        run_jobs()


@pytest.mark.parametrize("wrapper", ["", "all/", "a/b/"])
@pytest.mark.parametrize("others", [("day", "night"), ("sharp", "blurred")])
def test_namesakes_in_different_folders_are_two_sets(collection, layout, wrapper, others, admin):
    names = ["animals/02/sharp", "animals/02/blurred", *(f"scenes/02/{each}" for each in others)]
    members = {f"{wrapper}{name}.png": number for number, name in enumerate(names)}
    assert send(collection, members, layout=layout).problems == []
    assert kept(collection) == {
        "animals/02": {"sharp": 0, "blurred": 1},
        "scenes/02": dict(zip(others, (2, 3), strict=True)),
    }
    assert importing.NAMED_BY_FOLDERS in admin.get(collection.get_absolute_url()).text


@pytest.mark.parametrize("first", ["animals/", ""])
@pytest.mark.parametrize("conditions", [("day", "night"), ("a", "b")])
def test_a_namesake_in_a_later_upload_is_another_set(collection, layout, first, conditions):
    send(collection, {f"{first}02/a.png": 1, f"{first}02/b.png": 2}, layout=layout)
    others = dict(zip(conditions, (3, 4), strict=True))
    send(collection, {f"scenes/02/{name}.png": number for name, number in others.items()}, layout=layout)
    assert kept(collection) == {"02": {"a": 1, "b": 2}, "scenes/02": others}


@pytest.mark.parametrize(
    ("first", "later"), [("", ""), ("all/", "all/"), ("all/", ""), ("", "fixes/"), ("a/b/", "b/")]
)
def test_a_corrected_file_replaces_its_image(collection, layout, first, later):
    send(collection, {f"{first}cat/sharp.png": 1, f"{first}cat/blurred.png": 2}, layout=layout)
    again = send(collection, {f"{later}Cat/Sharp.jpg": 3}, layout=layout)
    assert kept(collection) == {"cat": {"sharp": 3, "blurred": 2}}
    assert (again.problems, list(again.notes)) == ([], [importing.REPLACED])


def test_a_renamed_outer_folder_is_known_by_its_unchanged_sets(collection, layout):
    members = {"cat/a.png": 1, "cat/b.png": 2, "dog/a.png": 3, "dog/b.png": 4}
    send(collection, {f"v1/{name}": each for name, each in members.items()}, layout=layout)
    send(
        collection, {f"v2/{name}": each for name, each in (members | {"cat/b.png": 5}).items()}, layout=layout
    )
    assert kept(collection) == {"cat": {"a": 1, "b": 5}, "dog": {"a": 3, "b": 4}}


@pytest.mark.parametrize(
    "later", [{"02/a.png": 9}, {"plants/02/a.png": 9}, {"plants/02/a.png": 1, "plants/02/b.png": 9}]
)
def test_a_file_that_could_be_for_several_sets_changes_none(collection, layout, later):
    members = {"animals/02/a.png": 1, "animals/02/b.png": 2, "scenes/02/a.png": 3, "scenes/02/b.png": 4}
    send(collection, members, layout=layout)
    before = kept(collection)
    reasons = [reason for _, reason in send(collection, later, layout=layout).problems]
    assert len(reasons) == len(later)
    assert all("could start a new set, or belong with “animals/02”" in reason for reason in reasons)
    assert (kept(collection), collection.sets.count()) == (before, 2)


def test_two_whole_sets_of_one_path_are_not_kept_as_one(collection, project):
    animals, scenes = {"02/sharp.png": 1, "02/blurred.png": 2}, {"02/day.png": 3, "02/night.png": 4}
    send(collection, animals)
    assert "rename the folder" in send(collection, scenes).problems[0][1]
    assert kept(collection) == {"02": {"sharp": 1, "blurred": 2}}
    assert importing.GROWN in send(collection, animals | scenes).notes

    other = project.collections.create(name="At once")
    assert "several zips" in send(other, animals, scenes).problems[0][1]
    assert kept(other) == {}


@pytest.mark.parametrize("wrapper", ["first/", "second/"])
def test_a_set_waits_for_every_file_that_it_lacks(collection, layout, wrapper):
    members = {"cat/a.png": 1, "cat/b.png": 2, "cat/c.png": BAD, "cat/d.png": BAD}
    send(collection, {f"first/{name}": each for name, each in members.items()}, layout=layout)
    send(collection, {f"{wrapper}cat/c.png": 3}, layout=layout)
    assert kept(collection) == {}
    assert [reason[:14] for _, reason in outstanding(collection)] == ["This set lacks", "This is not a "]
    send(collection, {f"{wrapper}cat/d.jpg": 4}, layout=layout)
    assert kept(collection) == {"cat": {"a": 1, "b": 2, "c": 3, "d": 4}}
    assert outstanding(collection) == []


def test_a_set_with_no_good_file_remembers_what_it_lacks(collection, layout):
    send(collection, {f"all/cat/{name}.png": BAD for name in "abc"}, layout=layout)
    send(collection, {"all/cat/a.png": 1, "all/cat/b.png": 2}, layout=layout)
    assert (kept(collection), collection.sets.get().stimuli.count()) == ({}, 2)


def test_a_decision_made_by_hand_stands(collection):
    members = {"cat/a.png": 1, "cat/b.png": 2, "dog/a.png": 3, "dog/b.png": 4, "dog/c.png": BAD}
    send(collection, members)
    set_dropped(collection.sets.get(name="cat"), True)
    set_dropped(collection.sets.get(name="dog"), False)
    for later in (members | {"cat/c.png": BAD}, {"cat/c.png": 5}, {"cat/a.png": 6}):
        send(collection, later)
        assert list(kept(collection)) == ["dog"]


def test_stray_files_drop_no_set(collection, layout):
    strays = {"cat/notes.txt": b"Mine", "cat/a.xmp": b"<x/>", "cat/layers.psd": b"8BPS", "cow/a.txt": b"x"}
    members = {"cat/a.png": 1, "cat/b.png": 2, "cat/c.png": 3, "dog/a.png": 4, "dog/b.png": 5}
    problems = send(collection, members | strays | {"dog/c.psd": b"8BPS"}, layout=layout).problems
    assert list(kept(collection)) == ["cat"]
    assert len(problems) == len(strays) + 2
    assert "psd" in collection.sets.get(name="dog").note


def test_a_bad_correction_leaves_the_set_as_it_was(collection):
    send(collection, {"cat/a.png": 1, "cat/b.png": 2})
    assert len(send(collection, {"cat/a.png": BAD}).problems) == 1
    assert kept(collection) == {"cat": {"a": 1, "b": 2}}


@pytest.mark.parametrize("meant", [1, 3])
def test_of_two_files_for_one_place_neither_is_trusted_until_one_comes_again(collection, meant):
    send(collection, {"cat/a.jpg": 1, "cat/a.png": 3, "cat/b.png": 2})
    send(collection, {"cat/b.png": 2})
    assert kept(collection) == {}
    send(collection, {"cat/a.png": meant})
    assert kept(collection) == {"cat": {"a": meant, "b": 2}}


@pytest.mark.parametrize("rows", ["a,cat,p\nb,cat,q\nc,cat,r", "c,cat,r"])
def test_a_table_completes_a_set(collection, rows, admin):
    def table(rows):
        data = f"file,set,condition\n{rows}".encode()
        return {"layout": "table", "table": read_set_table(data, "t.csv", collection=collection)}

    send(collection, {"a.png": 1, "b.png": 2}, **table("a,cat,p\nb,cat,q\nc,cat,r"))
    assert kept(collection) == {}
    assert send(collection, {"third.png": 3}, image_names={"c": "third.png"}, **table(rows)).problems == []
    assert kept(collection) == {"cat": {"p": 1, "q": 2, "r": 3}}
    assert outstanding(collection) == []
    assert "joined by hand" in admin.get(collection.get_absolute_url()).text


def test_a_retried_upload_keeps_its_bad_files_and_undoes_nothing(collection, monkeypatch, admin):
    members = {"a/bad.png": BAD, "b/1.png": 1, "b/2.png": 2, "b/3.png": 3, "c/1.png": 4, "c/2.png": 5}
    queue(collection, members | {"c/3.png": 6})
    stop_at(6 / 7, monkeypatch)
    assert list(kept(collection)) == ["b"]
    assert "a/bad.png" in admin.get(collection.get_absolute_url()).text
    send(collection, {"c/1.png": 7})
    assert list(kept(collection)) == ["b"]
    send(collection, {"c/3.png": 8})
    corrections.delete(collection.stimuli.get(name="b/3.png"), by="")

    queues.retry(collection.jobs)
    run_jobs()
    assert kept(collection) == {"b": {"1": 1, "2": 2}, "c": {"1": 7, "2": 5, "3": 8}}
    assert "a/bad.png" in admin.get(collection.get_absolute_url()).text
    admin.post(admin_url(collection, "dismiss"))
    assert "a/bad.png" not in admin.get(collection.get_absolute_url()).text


def test_a_retry_finds_no_fault_with_photographs_that_it_had_numbered(collection, monkeypatch):
    queue(collection, {"a.png": 1}, {"a.png": 2}, {"b.png": 3}, layout="single")
    stop_at(0.6, monkeypatch)
    queues.retry(collection.jobs)
    run_jobs()
    done = collection.uploads.get()
    assert (done.problems, done.notes) == ([], {importing.NUMBERED: ["a (2).png"]})


def test_sets_of_an_earlier_release_keep_their_faults(collection):
    members = {
        f"all/{name}/{condition}.png": 1 for name in ("cat", "dog", "cow", "hen") for condition in "ab"
    }
    send(collection, members)
    left_out = ["all/cat/c.png", "all/cat/d.png", "all/dog/notes.txt"]
    Upload.objects.update(problems=[[path, "Bad."] for path in left_out])
    collection.stimuli.update(from_upload=None)
    notes = {"cat": "This set lacks all/cat/d.png.", "dog": "This set lacks all/dog/notes.txt.", "cow": ""}
    for name, note in (notes | {"hen": "Held back from studies: b barely differs."}).items():
        collection.sets.filter(name=name).update(dropped=True, note=note)
    importlib.import_module("studies.migrations.0008_fill_in_faults").fill_in(apps, None)

    send(collection, members | {"all/cat/d.png": 4})
    assert list(kept(collection)) == ["dog"]
    send(collection, {"cat/c.png": 3, "cat/a.png": 2})
    assert kept(collection)["cat"] == {"a": 2, "b": 1, "c": 3, "d": 4}
