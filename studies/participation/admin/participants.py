from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from cogsite.common.wording import counted
from studies.admin.base import ProjectScopedAdmin, action, edit_page, page
from studies.admin.deletion_summary import ANSWERED
from studies.models import Flag, Participant, Study
from studies.participation import erasure, marked_visits, payments
from studies.participation.marked_answers import answers_of
from studies.projects.access import Role, projects_of
from studies.quality.review import override
from studies.quality.settings import rule_names
from studies.recruitment.sona import credit_jobs


class UseForm(forms.Form):
    use = forms.ChoiceField(
        label="Answers", choices=Participant.Use.choices, required=False, widget=forms.RadioSelect
    )
    reason = forms.CharField(max_length=500, help_text="It goes into the study’s history, with your name.")


class TestForm(forms.Form):
    reason = forms.CharField(
        max_length=500,
        help_text="It goes into the study’s history with your name, and into reports. Do not name a person.",
    )


class PaymentForm(forms.Form):
    payment = forms.ChoiceField(choices=Participant.Payment.choices, required=False, widget=forms.RadioSelect)
    bonus = forms.DecimalField(
        min_value=0,
        max_digits=6,
        decimal_places=2,
        required=False,
        help_text="In whole currency units. It is held back with the payment: to give a bonus alone, choose "
        "“Nothing is due”.",
    )


class Flagged(admin.SimpleListFilter):
    title = "quality"
    parameter_name = "quality"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("flagged", "Flagged"), ("excluded", "Excluded"), *rule_names().items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Participant]) -> QuerySet[Participant]:
        if self.value() == "flagged":
            return queryset.exclude(flags=None)
        if self.value() in rule_names():
            return queryset.filter(pk__in=Flag.objects.filter(rule=self.value()).values("participant"))
        return queryset.filter(excluded=True) if self.value() == "excluded" else queryset


@admin.register(Participant)
class ParticipantAdmin(ProjectScopedAdmin[Participant]):
    project_path = "study__project"
    list_display = ["code", "study", "kind", "progress", "flagged_for", "due", "enrolled_at"]
    list_select_related = ["study"]
    list_filter = ["kind", "state", Flagged, "payment"]
    ordering = ["-pk"]
    search_fields = ["=code", "=code_given"]
    allowed_lookups = ("study__id__exact", "kind__exact", "state__exact", "payment__exact", "quality")
    search_help_text = "A participant's code, completion code or platform ID."
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Participant]:
        # A platform's test visits are listed, in case one was a real person.
        own_previews = {"kind": Participant.Kind.PREVIEW, "platform": Participant.ANONYMOUS}
        return super().get_queryset(request).exclude(**own_previews).prefetch_related("flags")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Participant], search_term: str
    ) -> tuple[QuerySet[Participant], bool]:
        found, _ = super().get_search_results(request, queryset, search_term)
        if search_term:
            editable = queryset.filter(study__project__in=projects_of(request.user, Role.EDITOR))
            found |= editable.filter(external_id__iexact=search_term.strip())
        return found, False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description="status")
    def progress(self, participant: Participant) -> str:
        return participant.status.replace("_", " ")

    @admin.display(description="payment", ordering="payment")
    def due(self, participant: Participant) -> str:
        return participant.get_payment_display() if participant.kind == Participant.Kind.REAL else ""

    def flagged_for(self, participant: Participant) -> str:
        return ", ".join(flag.get_rule_display().lower() for flag in participant.flags.all())

    @page("")
    def overview(self, request: HttpRequest, participant: Participant) -> HttpResponse:
        return self.render(
            request,
            "admin/studies/participant.html",
            participant,
            participant=participant,
            has_id=participant.platform != Participant.ANONYMOUS,
            credit=credit_jobs(participant).last(),
            trials=answers_of(participant),
            bonus_is_held=participant.payment in payments.HELD_BACK,
            incidents=participant.incidents.order_by("pk")[:100],
        )

    @edit_page("use/")
    def use(self, request: HttpRequest, participant: Participant) -> HttpResponse:
        return self.form_page(
            request,
            UseForm,
            lambda **values: override(participant, by=str(request.user), **values),
            participant,
            initial={"use": participant.use},
            title="Override the rules",
            intro="This does not change payment. Never decide by which condition someone preferred.",
        )

    @edit_page("test/")
    def mark_as_test(self, request: HttpRequest, participant: Participant) -> HttpResponse:
        def mark(reason: str) -> None:
            marked_visits.mark(participant, reason=reason, by=str(request.user))

        return self.form_page(
            request,
            TestForm,
            mark,
            participant,
            title=f"Mark {participant} as a test",
            intro="For a visit by you, a colleague or a platform’s test account. It gives up its place, and "
            "leaves the results and the payment lists. Its answers are kept, and reports list it with the "
            "exclusions. A study with only tests can be changed again; until it is, you can undo this.",
            button="Mark as a test",
        )

    @action
    def unmark(self, request: HttpRequest, participant: Participant) -> None:
        marked_visits.unmark(participant, by=str(request.user))

    @edit_page("payment/")
    def pay(self, request: HttpRequest, participant: Participant) -> HttpResponse:
        return self.form_page(
            request,
            PaymentForm,
            lambda **values: payments.decide(participant, by=str(request.user), **values),
            participant,
            initial=vars(participant),
            title="Payment",
            intro="This decides the approval and bonus lists, and not whether the answers are used.",
        )

    @edit_page("erase/")
    def erase(self, request: HttpRequest, participant: Participant) -> HttpResponse:
        def erase() -> Study:
            erasure.erase(participant, by=str(request.user))
            messages.success(request, f"Erased {participant}.")
            return participant.study

        answers = counted(
            participant.trials.filter(block__kind__in=ANSWERED).exclude(response=None).count(),
            "answer",
        )
        return self.form_page(
            request,
            forms.Form,
            erase,
            participant,
            title=f"Erase {participant}?",
            intro=f"This removes their ID and their {answers} for good, and takes them off the payment "
            "lists, so pay them first. What has already been computed stays: the numbers and figures of "
            "reports, the means in data sets, and the models and predictors built on those. Each will say "
            "that it includes an erased participant, until you delete it. Earlier downloads and backups do "
            "not change.",
            button="Yes, erase",
        )
