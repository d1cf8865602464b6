import csv
from decimal import Decimal

from django import forms
from django.db.models import Count, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from cogsite.common.formula_escaping import guard_cell
from cogsite.jobs.models import Job
from studies.admin.base import edit_page, page
from studies.design.admin.studies import StudyAdmin
from studies.models import Study
from studies.participation import payments as ledger
from studies.projects.access import Role
from studies.recruitment.sona import GRANT_CREDIT


class BonusForm(forms.Form):
    bonus = forms.DecimalField(
        label="Bonus for everyone to be paid who has none yet",
        min_value=Decimal("0.01"),
        max_digits=6,
        decimal_places=2,
        help_text="In whole currency units: 1.50 is one and a half pounds or dollars.",
    )


@StudyAdmin.extend
@edit_page("payments/")
def payments(self: StudyAdmin, request: HttpRequest, study: Study) -> HttpResponse:
    def give(bonus: Decimal) -> str:
        ledger.give_everyone_a_bonus(study, bonus=bonus, by=str(request.user))
        return request.path

    real = study.participants.real()
    credits = Job.objects.filter(kind=GRANT_CREDIT.name, subject__startswith=f"{study.job_subject}/")
    failures = {job.parameters["participant"]: job.error for job in credits.filter(state=Job.State.FAILED)}
    return self.form_page(
        request,
        BonusForm,
        give,
        study,
        template="admin/studies/payments.html",
        title="Payments",
        button="Set the bonus",
        counts=dict(real.values_list("payment").annotate(Count("pk"))),
        bonuses=ledger.with_bonus(study).aggregate(count=Count("pk"), total=Sum("bonus")),
        held_bonuses=real.filter(bonus__gt=0, payment__in=ledger.HELD_BACK).count(),
        granted=credits.filter(state=Job.State.DONE).count(),
        failed_credits=[(person, failures[person.pk]) for person in real.filter(pk__in=failures)],
    )


@StudyAdmin.extend
@page("payments/<slug:name>.csv", Role.EDITOR)
def payment_list(self: StudyAdmin, request: HttpRequest, study: Study, name: str) -> HttpResponse:
    """As Prolific takes them: no header and no byte-order mark."""
    if name == "approvals":
        rows = [[ledger.payee(person)] for person in ledger.payable(study)]
    elif name == "bonuses":
        rows = [[ledger.payee(person), f"{person.bonus:.2f}"] for person in ledger.with_bonus(study)]
    else:
        raise Http404
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    csv.writer(response, lineterminator="\n").writerows(map(guard_cell, row) for row in rows)
    response["Content-Disposition"] = str(content_disposition_header(True, f"{study.slug}-{name}.csv"))
    return response
