"""A project with one of everything, for tests that walk every route."""

from analysis.datasets.storage import datasets_from_study
from analysis.results.study_reports import start_study_reports
from revision.engine.recipe import make_recipe
from revision.models import Result
from revision.runs import start_run
from revision.tryouts import start_tryout
from studies import design
from studies.models import Collection
from studies.stimuli.uploads.importing import start_upload
from tests.support.builders import Visitor, make_images, opened, photograph, rating_study, run_jobs, upload


def make_everything(project, name):
    """Rows by model, all called `name`, and the further arguments that routes take."""
    project.name = name
    project.save()
    uploaded = [(f"{name}.png", upload("file", photograph(0).read_bytes()))]
    source = start_upload(collection=Collection(project=project, name=name), uploaded=uploaded).collection
    run_jobs()
    plan = {
        "source": source,
        "recipe": make_recipe(backbone="resnet18", steps=1),
        "conditions": ["cog_plus"],
        "seed": 0,
    }
    run, tryout = start_run(**plan), start_tryout(**plan)

    study = rating_study(make_images(project, 12), ("exciting", "sharp"))
    study.name = name
    study.save()
    block = study.blocks.last()
    example = {"stimulus": source.stimuli.get(), "attribute": "sharp", "lowest": 1, "highest": 5}
    design.add_example(block, kind="practice", by="", **example)
    opened(study)
    people = [Visitor(study, participant=f"platform-id-{number}").complete().row for number in range(3)]
    (analysis,) = start_study_reports(study=study, simulated=False)
    (dataset,) = datasets_from_study(study=study, simulated=False)
    run_jobs()
    result = Result.objects.get(tryout=None)

    rows = [project, run.output, run, tryout, result, study, people[0], analysis, dataset]
    return {type(row): row for row in rows} | {
        "arguments": {
            ("studies_project_edit_attribute", "key"): project.attributes.first().pk,
            ("studies_project_change_member", "user"): project.memberships.first().user_id,
            ("studies_project_remove_member", "user"): project.memberships.first().user_id,
            ("studies_study_add_block", "kind"): "rating",
            ("studies_study_add_example", "key"): block.pk,
            ("studies_study_arrange_block", "key"): block.pk,
            ("studies_study_edit_block", "key"): block.pk,
            ("studies_study_remove_example", "key"): block.examples.get().pk,
            ("studies_study_export", "name"): "participants.csv",
            ("studies_study_payment_list", "name"): "approvals",
            ("studies_collection_image", "image"): result.stimulus_id,
            ("studies_collection_replace_image", "image"): result.stimulus_id,
            ("studies_collection_delete_image", "image"): result.stimulus_id,
            ("studies_collection_delete_set", "key"): run.output.sets.get().pk,
            ("studies_collection_revision", "image"): result.stimulus_id,
            ("revision_result_picture", "name"): "revised",
            ("analysis_analysis_file", "name"): "ratings.csv",
        },
        "by_parameter": {"project": project.pk, "collection": source.pk, "source": source.pk},
    }
