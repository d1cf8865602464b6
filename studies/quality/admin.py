from django.http import HttpRequest, HttpResponse

from studies import design
from studies.admin.base import edit_page
from studies.design.admin.studies import StudyAdmin
from studies.models import Study
from studies.quality.form import RulesForm


@StudyAdmin.extend
@edit_page("rules/")
def rules(self: StudyAdmin, request: HttpRequest, study: Study) -> HttpResponse:
    return self.form_page(
        request,
        RulesForm,
        lambda **values: design.set_rules(study, values, by=str(request.user)),
        study,
        initial=study.rules_in_force,
        title="Quality rules",
        intro="A flag deletes nothing and does not decide payment. An exclusion frees the place for someone "
        "else, and reports show results with and without it. The rules are fixed once a participant arrives.",
        read_only=study.is_frozen,
        form_class_name="paired",
    )
