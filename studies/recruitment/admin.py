from django.http import HttpRequest, HttpResponse

from studies import design
from studies.admin.base import edit_page
from studies.design.admin.studies import StudyAdmin
from studies.models import Study
from studies.recruitment import PLATFORMS


@StudyAdmin.extend
@edit_page("recruitment/")
def recruitment(self: StudyAdmin, request: HttpRequest, study: Study) -> HttpResponse:
    platform = PLATFORMS.get(request.GET.get("platform", ""), PLATFORMS[study.platform])
    return self.form_page(
        request,
        platform.form,
        lambda **values: design.set_recruitment(study, platform.key, values, by=str(request.user)),
        study,
        initial=study.recruitment if platform.key == study.platform else {},
        title="Recruitment",
        tabs=[(each.label, f"?platform={each.key}", each is platform) for each in PLATFORMS.values()],
        intro="After you save, the study’s page shows the link to give out.",
        button=f"Recruit by {platform.label}" if platform.key != study.platform else "Save",
    )
