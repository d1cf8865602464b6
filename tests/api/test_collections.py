import io
import zipfile

from tests.support.builders import Visitor, picture, run_jobs, upload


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


def test_a_set_table_takes_declarations_and_matches(api, triples):
    def sent(**more):
        files = [upload("one.png", picture(1)), upload("two.png", picture(2))]
        table = upload("t.csv", "Datei;set;condition\n1;Bär;a\ntwo;Bär;b\n".encode("cp1252"))
        return {"files": files, "layout": "table", "table": table, **more}

    uploads = f"collections/{triples.pk}/uploads"
    assert "no column named “file”" in api.refusal("post", uploads, sent(), format="multipart")
    api.ok("post", uploads, sent(table_column="Datei=file", image_names="1 = one.png"), format="multipart")
    run_jobs()
    assert api.ok("get", uploads)["results"][0]["account"]["encoding"] == "Windows-1252"
    assert triples.kept_sets.get(name="Bär").stimuli.count() == 2
