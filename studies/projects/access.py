"""Who may do what. A project's members reach all it holds; superusers own every project."""

from django.contrib.auth.models import AnonymousUser, User
from django.db import transaction
from django.db.models import QuerySet

from cogsite.errors import InputError
from studies.models import Membership, Project
from studies.projects.attribute_library import preload

Role = Membership.Role


def projects_of(user: User | AnonymousUser, role: Role = Role.VIEWER) -> QuerySet[Project]:
    """The projects in which the user has at least this role."""
    if isinstance(user, AnonymousUser) or not user.is_active:
        return Project.objects.none()
    if user.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(memberships__user=user, memberships__role__gte=role)


@transaction.atomic
def create_project(*, name: str, description: str = "", owner: User | None = None) -> Project:
    project = Project.objects.create(name=name, description=description)
    if owner:
        project.memberships.create(user=owner, role=Role.OWNER)
    preload(project)
    return project


def owned_alone(user: User) -> list[Project]:
    """The user's projects that have no other active owner. That stays so until the transaction ends."""
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).first()
    owned = Project.objects.filter(pk__in=user.memberships.filter(role=Role.OWNER).values("project"))
    projects = list(owned.select_for_update(no_key=True).order_by("pk"))
    others = Membership.objects.filter(project__in=projects, role=Role.OWNER, user__is_active=True)
    shared = set(others.exclude(user=user).values_list("project", flat=True))
    return [project for project in projects if project.pk not in shared]


@transaction.atomic
def set_role(project: Project, *, username: str, role: int | None) -> None:
    """Add a member, change their role, or with no role remove them."""
    user = User.objects.select_for_update(no_key=True).filter(username=username).first()
    if user is None:
        raise InputError(f"There is no account called “{username}”. A superuser can create one.")
    if role != Role.OWNER and project in owned_alone(user):
        raise InputError("A project needs an owner. Make someone else one first.")
    project.memberships.filter(user=user).delete()
    if role is not None:
        project.memberships.create(user=user, role=role)
