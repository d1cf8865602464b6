import io
import zipfile

from tests.builders import Visitor, picture, run_jobs, upload


def test_renaming_replacing_deleting_and_downloading(api, study, triples):
    collection = f"collections/{triples.pk}"
    assert api.ok("patch", collection, {"name": "Pets"})["name"] == "Pets"
    assert api.patch(collection, {"name": ""}).status_code == 400

    old, sent = triples.stimuli.first(), {"file": upload("new.png", picture())}
    assert (
        api.ok("post", f"images/{old.pk}/replacement", sent, format="multipart")["job"]["state"] == "queued"
    )
    run_jobs()
    assert list(api.ok("get", f"{collection}/uploads")["results"][0]["notes"].values()) == [[old.name]]
    assert api.get(f"images/{old.pk}").status_code == 404
    api.ok("delete", f"sets/{triples.sets.last().pk}")
    api.ok("delete", f"images/{old.set.stimuli.first().pk}")
    api.ok("patch", f"sets/{triples.sets.last().pk}", {"dropped": True})
    for query, count in (("", 5), ("?dropped=true", 8)):
        archive = zipfile.ZipFile(io.BytesIO(api.ok("get", f"{collection}/zip{query}")))
        assert (len(archive.namelist()), archive.read("scene 0/cog_plus.png")) == (count, picture())

    Visitor(study).enrol()
    shown, sent = f"images/{triples.stimuli.last().pk}", {"file": upload("new.png", picture(1))}
    assert "Real participants" in api.refusal("delete", shown)
    assert "Real participants" in api.refusal("post", f"{shown}/replacement", sent, format="multipart")
