from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from cogsite.errors import InputError
from studies.admin import panels
from studies.admin.base import edit_page
from studies.models import Project
from studies.projects.access import Role, set_role
from studies.projects.admin.projects import ProjectAdmin


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices={
            Role.VIEWER: "Viewer: sees and downloads everything but platform IDs",
            Role.EDITOR: "Editor: also uploads, builds and runs studies",
            Role.OWNER: "Owner: also manages the team, and deletes studies or the project",
        },
        coerce=int,
        initial=Role.EDITOR,
        widget=forms.RadioSelect,
    )


class MemberForm(RoleForm):
    field_order = ["username"]
    username = forms.CharField(max_length=150, help_text="A superuser creates accounts, under Accounts.")


@ProjectAdmin.extend
@edit_page("team/", Role.OWNER)
def team(self: ProjectAdmin, request: HttpRequest, project: Project) -> HttpResponse:
    def add(username: str, role: int) -> None:
        if project.memberships.filter(user__username=username).exists():
            raise InputError(f"“{username}” is a member already. Change their role in the project’s list.")
        _give_role(request, project, username, role)

    return self.form_page(request, MemberForm, add, project, title="Add a member", button="Add the member")


@ProjectAdmin.extend
@edit_page("team/<int:user>/", Role.OWNER)
def change_member(self: ProjectAdmin, request: HttpRequest, project: Project, user: int) -> HttpResponse:
    member = get_object_or_404(project.memberships, user=user)
    return self.form_page(
        request,
        RoleForm,
        lambda role: _give_role(request, project, member.user.username, role),
        project,
        initial={"role": member.role},
        title=f"Change the role of {member.user}?",
        intro="If you step down, only another owner can make you one again."
        if member.user == request.user and not member.user.is_superuser
        else f"{member.user} is {_with_article(member.role)}. A new role holds at once, in the API too.",
        button="Change the role",
    )


@ProjectAdmin.extend
@edit_page("team/<int:user>/remove/", Role.OWNER)
def remove_member(self: ProjectAdmin, request: HttpRequest, project: Project, user: int) -> HttpResponse:
    member = get_object_or_404(project.memberships, user=user)

    def remove() -> str | None:
        set_role(project, username=member.user.username, role=None)
        messages.success(request, f"Removed “{member.user}” from “{project}”.")
        return None if self.allows(request, project, Role.VIEWER) else "admin:index"

    who = "You" if member.user == request.user else "They"
    effect = "still reach it as a superuser" if member.user.is_superuser else "lose access to it at once"
    return self.form_page(
        request,
        forms.Form,
        remove,
        project,
        title=f"Remove {member.user} from the project?",
        intro=f"{who} {effect}. The account stays, and so does everything that it made.",
        button="Yes, remove",
    )


def _give_role(request: HttpRequest, project: Project, username: str, role: int) -> None:
    set_role(project, username=username, role=role)
    messages.success(request, f"“{username}” is now {_with_article(role)}.")


def _with_article(role: int) -> str:
    return f"{'a' if role == Role.VIEWER else 'an'} {Role(role).label.lower()}"


@panels.add("project_team", "admin/studies/team.html")
def members(project: Project) -> dict[str, Any]:
    found = list(project.memberships.select_related("user").order_by("-role", "user__username"))
    owners = {member for member in found if member.role == Role.OWNER and member.user.is_active}
    return {"members": [(member, member.role == Role.OWNER and not owners - {member}) for member in found]}
