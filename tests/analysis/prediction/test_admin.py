import io

import numpy as np
import pandas as pd
import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from analysis.datasets.attribute_table import AttributeTable
from analysis.datasets.storage import save_dataset
from analysis.models import Analysis
from analysis.results.jobs import run_again
from studies.models import HeldTable, Stimulus
from studies.projects.access import create_project
from studies.stimuli.images import store_stimulus
from studies.storage import files
from tests.support.builders import admin_url, finished, make_images, run_jobs, upload

pytestmark = pytest.mark.usefixtures("installed")


def collect(project, name, pictures):
    collection = project.collections.create(name=name)
    with files.storing(project.pk) as store:
        Stimulus.objects.bulk_create(
            store_stimulus(
                store,
                source=each.read(),
                suffix=".png",
                image=each.decode(),
                name=each.name,
                collection=collection,
            )
            for each in pictures
        )
    return collection


@pytest.fixture
def dataset(project, scenes):
    return save_dataset(
        project, AttributeTable.from_means("Scenes", scenes[1].rename(lambda name: name.removesuffix(".png")))
    )


def result(analysis, name):
    return pd.read_csv(io.BytesIO(files.read(analysis.results[name])))


def form(collection, **more):
    return {"collection": collection.pk, "targets": ["light"], "method": "default", "seed": 0, **more}


def test_names_are_joined_by_hand_and_features_are_checked_on_the_form(admin, project, dataset, scenes):
    rated, url = collect(project, "Rated", scenes[0]), admin_url(dataset, "train")
    rated.stimuli.filter(name="0.png").update(name="zero.png")
    features = upload("f.csv", scenes[1].to_csv(index_label="file").encode())
    chosen = form(rated, image_names="0 = zero.png")
    page = admin.post(url, chosen | {"features": features}).text
    assert "needs one row for “zero.png”" in page
    chosen |= {
        "features-held": HeldTable.objects.get().key,
        "image_names": "0 = zero.png\nf.csv: 0.png = zero.png",
    }
    trained = finished(admin.post(url, chosen))
    assert trained.summary["images"] == 40
    assert [each["file"] for each in trained.summary["tables"]] == ["f.csv"]
    assert (result(trained, "image_matches.csv")["how"] == "joined by hand").sum() == 2
    assert not HeldTable.objects.exists()


def test_trains_from_a_data_set_and_applies_to_a_collection(admin, project, dataset, scenes, new_scenes):
    rated, new = collect(project, "Rated", scenes[0][:-2]), collect(project, "New", new_scenes[0])
    rated.sets.create(name="pair")
    for condition, name in (("a", "0.png"), ("b", "1.png")):
        rated.stimuli.filter(name=name).update(set=rated.sets.get(), condition=condition)
    rated.stimuli.filter(name="2.png").update(parent=rated.stimuli.get(name="1.png"))
    assert admin_url(dataset, "train") in admin.get(project.get_absolute_url()).text

    trained = finished(admin.post(admin_url(dataset, "train"), form(rated)))
    assert trained.summary["images"] == 38
    assert "2 rated images with no single match" in trained.summary["warnings"][0]
    assert list(result(trained, "held_out.csv")["group"][:4]) == [1, 1, 1, 2]
    assert admin_url(trained, "apply") in admin.get(trained.get_absolute_url()).text
    assert admin_url(new, "predict") in admin.get(new.get_absolute_url()).text

    predicted = finished(admin.post(admin_url(new, "predict"), {"predictor": trained.pk}))
    assert np.corrcoef(result(predicted, "predictions.csv")["light"], new_scenes[1]["light"])[0, 1] > 0.9
    assert "not human ratings" in admin.get(admin_url(predicted, "report")).text
    assert admin.get(reverse("admin:analysis_analysis_changelist")).text.count(">Predicted</td>") == 1

    dataset.delete()
    again = run_again(trained)
    run_jobs()
    again.refresh_from_db()
    pd.testing.assert_frame_equal(result(again, "held_out.csv"), result(trained, "held_out.csv"))


def test_the_form_says_what_is_wrong_before_any_job_starts(admin, project, dataset, scenes, new_scenes):
    elsewhere = create_project(name="Other", owner=User.objects.create_user("other"))
    for values, message in (
        (form(collect(project, "New", new_scenes[0][:2])), "Choose the collection that was rated"),
        (form(collect(project, "Few", scenes[0][:3])), "at least 10"),
        (form(make_images(elsewhere, 1)), "Select a valid choice"),
        (form(project.collections.first(), weird="odd"), "refer to a model"),
    ):
        assert message in admin.post(admin_url(dataset, "train"), values).text
    assert not Analysis.objects.exists()


def test_compares_observed_with_imputed_attributes(admin, project, dataset, new_scenes):
    more = new_scenes[1].rename(columns={"light": "calm"})
    other = save_dataset(project, AttributeTable.from_means("More", more, simulated=True))
    analysis = finished(
        admin.post(
            admin_url(dataset, "from_attributes"), {"target": "light", "others": [other.pk], "seed": 0}
        )
    )
    assert set(result(analysis, "performance.csv")["method"]) == {"Observed only", "Imputed from all"}
    assert analysis.simulated
    assert list(result(analysis, "held_out.csv").filter(like="rating")) == ["simulated_rating"]


@pytest.mark.parametrize(
    ("simulated", "word", "wrong_word"), [(True, "Simulated", "Human"), (False, "Human", "Simulated")]
)
def test_ratings_are_called_human_only_if_they_are(admin, project, scenes, simulated, word, wrong_word):
    dataset = save_dataset(project, AttributeTable.from_means("Scenes", scenes[1], simulated=simulated))
    trained = finished(admin.post(admin_url(dataset, "train"), form(collect(project, "Rated", scenes[0]))))
    figure, page = (files.read(trained.results[name]).decode() for name in ("scatter_1.svg", "report.html"))
    assert f"{word} rating: light" in figure
    assert f">{word}<" in page and f">{wrong_word}<" not in page
    assert list(result(trained, "held_out.csv").filter(like="rating")) == [f"{word.lower()}_rating"]


def test_no_image_is_among_both_the_highest_and_the_lowest(admin, project, dataset, scenes, new_scenes):
    trained = finished(admin.post(admin_url(dataset, "train"), form(collect(project, "Rated", scenes[0]))))
    for count in (1, 3):
        few = collect(project, f"{count} new", new_scenes[0][:count])
        predicted = finished(admin.post(admin_url(trained, "apply"), {"collection": few.pk}))
        page = files.read(predicted.results["report.html"]).decode()
        assert [page.count(f"<h4>{each.name}<") for each in new_scenes[0][:count]] == [1] * count
        assert ("Predicted lowest" in page) == (count > 1)


def test_weights_come_from_a_model_of_the_project(admin, project, dataset, scenes):
    with files.storing(project.pk) as store:
        paths = store(b"lhs,op,rhs,std_all\nliking,~,look,-0.6\nliking,~,natural,0.2\n", ".csv")
    model = project.analyses.create(kind="sem", title="Model", results={"parameters.csv": paths})
    admin.post(
        admin_url(dataset, "train"),
        form(collect(project, "Rated", scenes[0][:10]), model=model.pk, space="look"),
    )
    weights = Analysis.objects.get(kind="predictor").parameters["settings"]["weights"]
    assert weights == {"natural": 0.2, "artistic": 0, "space": 0.6, "weird": 0}
