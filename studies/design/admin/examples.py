"""The pages that give a block its practice and known-answer items."""

from functools import partial
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from studies import design
from studies.admin.base import edit_page, page
from studies.blocks import TYPES
from studies.blocks.image_task import ImageTask
from studies.design.admin.studies import StudyAdmin
from studies.models import Block, Example, Study
from studies.projects.access import Role
from studies.stimuli.admin.choices import ImageChoice


class ExampleForm(forms.Form):
    kind = forms.ChoiceField(
        label="Use",
        choices={
            "practice": "Practice: shown first, with feedback",
            "check": "Known answer: hidden among the other trials",
        },
        initial="practice",
        widget=forms.RadioSelect,
    )
    stimulus = ImageChoice()
    feedback = forms.CharField(
        widget=forms.Textarea({"rows": 2}),
        required=False,
        max_length=1000,
        help_text="Shown after a practice trial.",
    )


def _form_for(task: ImageTask, block: Block, *arguments: Any, **options: Any) -> ExampleForm:
    form = ExampleForm(*arguments, **options)
    form.fields["stimulus"].label = task.example_label or form.fields["stimulus"].label
    feedback = form.fields.pop("feedback")
    form.fields |= task.example_fields(block) | {"feedback": feedback}
    return form


def _page_of(block: Block) -> str:
    return reverse("admin:studies_study_edit_block", args=[block.study_id, block.pk])


@StudyAdmin.extend
@edit_page("blocks/<int:key>/examples/add/")
def add_example(self: StudyAdmin, request: HttpRequest, study: Study, key: int) -> HttpResponse:
    block = get_object_or_404(study.blocks, pk=key)
    task = TYPES[block.kind]
    if not isinstance(task, ImageTask):
        raise Http404
    collections = {str(collection.pk): collection for collection in study.project.collections.all()}
    collection = collections.get(request.GET.get("from", "")) or collections[str(block.collection_id)]
    stimuli = collection.stimuli.exclude(set=None) if task.shows_sets else collection.stimuli.all()

    def add(**values: Any) -> str:
        design.add_example(block, by=str(request.user), **values)
        return _page_of(block)

    return self.form_page(
        request,
        partial(_form_for, task, block),
        add,
        study,
        choices={"stimulus": stimuli},
        title="New practice or known-answer item",
        tabs=[(each.name, f"?from={each.pk}", each == collection) for each in collections.values()],
        intro="The image, and the rest of its set, is then left out of the block’s main trials.",
        button="Add",
    )


@StudyAdmin.extend
@page("examples/<int:key>/remove/", Role.EDITOR, ("POST",))
def remove_example(self: StudyAdmin, request: HttpRequest, study: Study, key: int) -> str:
    example = get_object_or_404(Example, block__study=study, pk=key)
    design.remove_example(example, by=str(request.user))
    return _page_of(example.block)
