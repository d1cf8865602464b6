import re

import numpy as np
import pandas as pd
from django.urls import reverse

from analysis.datasets.reading import read_data_set
from analysis.datasets.storage import import_upload, preview_upload, table_of
from analysis.fusion.jobs import SEM, start_model
from analysis.fusion.plan import Plan
from cogsite.site.guide import steps_of
from tests.support.builders import admin_url, make_images, run_jobs


def previewed(project, named=True):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 1)) + rng.normal(size=(200, 4)), columns=list("abcd"))
    text = table.add_prefix("photo", axis="index").to_csv(index=named, index_label="image")
    return preview_upload(project=project, table=read_data_set(text.encode(), name="t", simulated=True))


def imported(project, **options):
    return import_upload(previewed(project, **options), name="Table", scale=None)


def next_step(project):
    return next(((step.button, step.url) for step in steps_of(project) if not step.done), None)


def test_build_a_model_ticks_the_data_set_that_it_was_pressed_on(admin, project):
    _, chosen, _ = (imported(project) for _ in range(3))
    (link,) = re.findall(r'href="([^"]+)">Build a model', admin.get(chosen.get_absolute_url()).text)
    assert re.findall(r'value="(\d+)" checked', admin.get(link).text) == [str(chosen.pk)]
    assert " checked" not in admin.get(admin_url(project, "new_model")).text


def test_a_data_set_offers_a_predictor_if_it_names_its_images(admin, project):
    for named in (True, False):
        dataset = imported(project, named=named)
        assert (admin_url(dataset, "train") in admin.get(dataset.get_absolute_url()).text) == named


def test_the_steps_lead_from_a_table_to_a_model(admin, project):
    upload = f"{reverse('admin:analysis_dataset_add')}?project={project.pk}"
    assert f'{upload}">Or start from tables' in admin.get(reverse("admin:index")).text
    preview = previewed(project)
    assert next_step(project) == ("Check the preview", preview.get_absolute_url())
    table = table_of(import_upload(preview, name="Table", scale=None))
    assert next_step(project) == ("Build", admin_url(project, "new_model"))

    for text, finally_fits in (("f =~ a + b + absent", False), ("f =~ a + b + c + d", True)):
        model = start_model(SEM, Plan([table], model=text), project=project, title="Mine", step="")
        assert next_step(project) == ("Watch", model.get_absolute_url())
        run_jobs()
        assert next_step(project) == (None if finally_fits else ("See why", model.get_absolute_url()))
    assert steps_of(project)[-1].url == model.get_absolute_url()

    make_images(project, 1)
    assert next_step(project)[0] == "Revise"
