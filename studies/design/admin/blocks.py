"""The pages that edit a study's blocks."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from studies import design
from studies.admin.base import edit_page, page
from studies.blocks import TYPES
from studies.blocks.image_task import ImageTask
from studies.design.admin.studies import StudyAdmin
from studies.design.editing import BLOCK_COLUMNS
from studies.models import Study
from studies.projects.access import Role


@StudyAdmin.extend
@edit_page("blocks/add/<slug:kind>/")
def add_block(self: StudyAdmin, request: HttpRequest, study: Study, kind: str) -> HttpResponse:
    if kind not in TYPES:
        raise Http404
    return self.form_page(
        request,
        TYPES[kind].form,
        lambda **values: design.add_block(study, kind, values, by=str(request.user)).study,
        study,
        initial=TYPES[kind].initial_in(study.language),
        choices=TYPES[kind].choices(study.project),
        title=f"New block: {TYPES[kind].label.lower()}",
        intro=TYPES[kind].summary,
        button="Add the block",
    )


@StudyAdmin.extend
@edit_page("blocks/<int:key>/")
def edit_block(self: StudyAdmin, request: HttpRequest, study: Study, key: int) -> HttpResponse:
    block = get_object_or_404(study.blocks, pk=key)
    type_ = TYPES[block.kind]
    return self.form_page(
        request,
        type_.form_for(block),
        lambda **values: design.change_block(block, values, by=str(request.user)),
        study,
        initial=type_.settings(block) | {name: getattr(block, name) for name in BLOCK_COLUMNS},
        choices=type_.choices(study.project),
        template="admin/studies/block.html",
        item=block,
        has_examples=type_.has_examples,
        examples=[(each, type_.right_answer(each)) for each in block.examples.select_related("stimulus")]
        if isinstance(type_, ImageTask)
        else [],
        read_only=study.is_frozen,
        title=type_.label,
        intro=type_.summary,
    )


@StudyAdmin.extend
@page("blocks/<int:key>/arrange/", Role.EDITOR, ("POST",))
def arrange_block(self: StudyAdmin, request: HttpRequest, study: Study, key: int) -> None:
    block = get_object_or_404(study.blocks, pk=key)
    if "remove" in request.POST:
        design.remove_block(block, by=str(request.user))
    else:
        design.move_block(block, -1 if "up" in request.POST else 1, by=str(request.user))
