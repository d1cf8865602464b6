import json

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from cogsite.jobs import attempts, queues
from cogsite.jobs.models import Job
from studies.models import Collection, Stimulus
from studies.stimuli.uploads import importing
from studies.storage import files
from tests.support.builders import admin_url, picture, run_jobs, upload, zipped
from tests.support.shared_data import DATA, needs_data


@pytest.fixture
def send(admin, project):
    def send(*uploaded, layout="single", **more):
        form = {"project": project.pk, "name": "Batch", "layout": layout, "files": uploaded, **more}
        reply = admin.post(reverse("admin:studies_collection_add"), form)
        if reply.status_code != 302:
            return reply.context["form"].errors.as_text()
        run_jobs()
        return Collection.objects.first()

    return send


def problems(collection):
    return dict(collection.uploads.first().problems)


def contents(collection):
    return {row.name: sorted(image.condition for image in row.stimuli.all()) for row in collection.kept_sets}


def test_a_bad_file_is_named_and_the_rest_are_kept(send, admin):
    collection = send(
        upload("a.png", picture(1)),
        upload("empty.jpg", b""),
        upload("broken.zip", b"no zip"),
        upload("more.zip", zipped({"b.png": picture(2), "notes.txt": b"hello", "__MACOSX/._b.png": b"x"})),
    )
    assert [image.name for image in collection.stimuli.all()] == ["a.png", "b.png"]
    assert set(problems(collection)) == {"empty.jpg", "broken.zip", "notes.txt"}
    assert "notes.txt" in admin.get(collection.get_absolute_url()).text


@needs_data
def test_every_sample_format_is_taken(send):
    paths = [path for path in (DATA / "formats").iterdir() if path.is_file() and path.suffix != ".csv"]
    collection = send(*[upload(path.name, path.read_bytes()) for path in paths])
    assert problems(collection) == {}
    assert collection.stimuli.count() == len(paths)


def test_the_uploaded_bytes_are_kept_untouched(send):
    assert files.read(send(upload("a.png", picture(1))).stimuli.get().source.name) == picture(1)


def test_more_than_a_hundred_files_at_once(send):
    assert send(*[upload(f"{number}.png", picture(number)) for number in range(130)]).stimuli.count() == 130


def test_namesakes_are_both_kept_and_copies_are_named(send):
    collection = send(
        upload("a.png", picture(1)), upload("a.png", picture(2)), upload("copy.png", picture(1))
    )
    assert [image.name for image in collection.stimuli.all()] == ["a.png", "a (2).png"]
    assert "same file as a.png" in problems(collection)["copy.png"]


@pytest.mark.parametrize(
    ("layout", "pattern"),
    [("set_folders", "all/{set}/{condition}.png"), ("condition_folders", "all/{condition}/{set}.png")],
)
def test_folders_make_sets(send, layout, pattern):
    names = [pattern.format(set=set_, condition=condition) for set_ in "xy" for condition in ("low", "high")]
    collection = send(upload("sets.zip", zipped({name: picture(name) for name in names})), layout=layout)
    assert contents(collection) == {"x": ["high", "low"], "y": ["high", "low"]}


def test_a_chosen_folder_keeps_its_paths(send):
    paths = json.dumps(["top/cat/a.png", "top/cat/b.png"])
    collection = send(
        upload("a.png", picture(1)), upload("b.png", picture(2)), layout="set_folders", paths=paths
    )
    assert contents(collection) == {"cat": ["a", "b"]}


def test_a_table_makes_sets_and_may_use_a_file_twice(send):
    table = "File;Set;Condition\r\nA.png;one;reference\r\nb.png;one;test\r\n"
    table += "a.png;two;reference\r\nx\\c.png;two;test"
    archive = zipped({"top/a.png": picture(1), "top/b.png": picture(2), "top/x/c.png": picture(3)})
    collection = send(
        upload("z.zip", archive), layout="table", table=upload("t.csv", table.encode("utf-8-sig"))
    )
    assert contents(collection) == {"one": ["reference", "test"], "two": ["reference", "test"]}


def test_an_ambiguous_table_name_is_not_guessed(send):
    archive = zipped({"x/a.png": picture(1), "y/a.png": picture(2), "b.png": picture(3)})
    table = upload("t.csv", b"file,set,condition\na.png,one,p\nb.png,one,q\n")
    collection = send(upload("z.zip", archive), layout="table", table=table)
    assert contents(collection) == {}
    assert "Several uploaded files" in problems(collection)["a.png"]


def test_a_bad_table_is_refused_with_its_line(send):
    table = upload("t.csv", b"file,set,condition\na.png,one,p\nb.png,one,p\n")
    assert "line 3" in send(upload("a.png", picture()), layout="table", table=table)
    assert not Collection.objects.exists()


def test_sets_of_the_wrong_size_stay_out(send, admin):
    members = {f"big/{number}.png": picture(number) for number in range(9)} | {"lone/a.png": picture()}
    collection = send(upload("z.zip", zipped(members)), layout="set_folders")
    assert set(problems(collection)) == {"big", "lone"}
    admin.post(admin_url(collection, "drop"), {"set": collection.sets.first().pk, "restore": ""})
    assert contents(collection) == {}


def test_a_set_with_a_bad_file_waits_for_its_replacement(send, admin):
    members = {"cat/a.png": picture(1), "cat/b.png": picture(2), "cat/c.png": b"cut"}
    collection = send(upload("z.zip", zipped(members)), layout="set_folders")
    assert contents(collection) == {}
    again = upload("z.zip", zipped({"cat/c.png": picture(3)}))
    admin.post(admin_url(collection, "upload"), {"files": [again], "layout": "set_folders"})
    run_jobs()
    assert contents(collection) == {"cat": ["a", "b", "c"]}


def test_an_interrupted_upload_resumes_without_duplicates(project, monkeypatch):
    archive = upload("z.zip", zipped({f"{number}.png": picture(number) for number in range(4)}))
    importing.start_upload(collection=Collection(project=project, name="c"), uploaded=[("z.zip", archive)])
    with monkeypatch.context() as patch:
        patch.setattr(attempts.Attempt, "report", lambda self, progress: progress >= 0.5 and 1 / 0)
        run_jobs()
    assert Stimulus.objects.count() == 2
    queues.retry(Job.objects.all())
    run_jobs()
    assert Stimulus.objects.count() == 4
    assert problems(Collection.objects.get()) == {}


def test_deleting_a_project_removes_its_files(send, admin, project):
    name = send(upload("a.png", picture())).stimuli.get().display.name
    assert default_storage.exists(name)
    admin.post(admin_url(project, "delete"), {"post": "yes"})
    assert not default_storage.exists(name)


def test_two_scenes_with_one_name_are_not_merged(send):
    members = {"day/01/a.png": picture(1), "day/01/b.png": picture(2), "night/01/a.png": picture(3)}
    assert contents(send(upload("z.zip", zipped(members)), layout="set_folders")) == {"day/01": ["a", "b"]}


def test_a_later_upload_keeps_the_spelling_of_conditions(send, admin):
    first = {"sharp/cat.png": picture(1), "blur/cat.png": picture(2)}
    collection = send(upload("z.zip", zipped(first)), layout="condition_folders")
    later = upload("z.zip", zipped({"Sharp/cow.png": picture(3), "Blur/cow.png": picture(4)}))
    admin.post(admin_url(collection, "upload"), {"files": [later], "layout": "condition_folders"})
    run_jobs()
    assert contents(collection) == {"cat": ["blur", "sharp"], "cow": ["blur", "sharp"]}
