"""What every admin page shares: it reaches only the user's projects, and shows InputError as a message."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_http_methods

from cogsite.errors import InputError
from studies.models import Project
from studies.projects.access import Role, projects_of
from studies.storage.deletion import delete_with_files

M = TypeVar("M", bound=Model)
View = TypeVar("View", bound=Callable[..., Any])


class ShowFormAgain(Exception):
    """The form has more to show before it acts, and nothing is wrong with it."""


@dataclass(frozen=True)
class Route:
    path: str
    role: Role
    methods: tuple[str, ...]
    cacheable: bool


def page(
    path: str, role: Role = Role.VIEWER, methods: tuple[str, ...] = ("GET",), *, cacheable: bool = False
) -> Callable[[View], View]:
    """Serve a method at `<pk>/path`, for members with at least this role. It is given the object."""

    def mark(view: View) -> View:
        view.route = Route(path, role, methods, cacheable)  # type: ignore[attr-defined]
        return view

    return mark


def edit_page(path: str, role: Role = Role.EDITOR) -> Callable[[View], View]:
    return page(path, role, ("GET", "POST"))


def action(view: View) -> View:
    """A button for editors. If the method returns nothing, the object's page follows."""
    return page(f"{view.__name__.replace('_', '-')}/", Role.EDITOR, ("POST",))(view)


def _go_to(place: Any) -> HttpResponse:
    """To a URL or an object's own page, unless this is a response already."""
    return place if isinstance(place, HttpResponseBase) else redirect(place)  # type: ignore[return-value]


class LinkedList(ChangeList):
    def url_for_result(self, result: Any) -> str:
        return result.get_absolute_url()


class ProjectScopedAdmin(admin.ModelAdmin[M]):
    """The stock list and delete pages, and our own in place of the stock forms."""

    # The lookup from this model to its project.
    project_path = "project"
    deleting_role = Role.EDITOR
    allowed_lookups: tuple[str, ...] = ()
    actions = None
    list_per_page = 50

    @classmethod
    def extend(cls, view: View) -> View:
        """Lets another module add a page."""
        setattr(cls, view.__name__, view)
        return view

    def project_of(self, obj: M) -> Project:
        return attrgetter(self.project_path.replace("__", "."))(obj)

    def allows(self, request: HttpRequest, obj: M, role: Role) -> bool:
        return projects_of(request.user, role).filter(pk=self.project_of(obj).pk).exists()

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        return super().get_queryset(request).filter(**{f"{self.project_path}__in": projects_of(request.user)})

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True

    def has_view_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return obj is None or self.allows(request, obj, Role.VIEWER)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return projects_of(request.user, Role.EDITOR).exists()

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return obj is not None and self.allows(request, obj, self.deleting_role)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # Django would filter by any column, which lets a viewer spell out an ID or a completion code.
        return lookup in self.allowed_lookups

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return LinkedList

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        title = str(self.opts.verbose_name_plural).capitalize()
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        return self.create(request)

    def create(self, request: HttpRequest) -> HttpResponse:
        raise NotImplementedError

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return _go_to(
            get_object_or_404(self.get_queryset(request), pk=object_id if object_id.isdecimal() else 0)
        )

    history_view = change_view

    def delete_model(self, request: HttpRequest, obj: M) -> None:
        delete_with_files(obj)

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: Any) -> HttpResponse:
        messages.success(request, f"Deleted “{obj_display}”.")
        return redirect("admin:index")

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[Any, dict[str, int], set[str], Any]:
        """Say in a few words what goes, where the stock page would list every answer."""
        (obj,) = objs
        # A POST shows no losses, and would count them while it holds the write lock.
        losses = [] if request.method == "POST" else self.losses(obj)
        return losses, {}, set(), self.obstacles(obj)

    def losses(self, obj: M) -> list[str]:
        return []

    def obstacles(self, obj: M) -> list[str]:
        return []

    def get_urls(self) -> list[URLPattern]:
        own = [
            path(
                f"<int:pk>/{view.route.path}",
                self.admin_site.admin_view(self._guarded(getattr(self, name)), view.route.cacheable),
                name=f"{self.opts.app_label}_{self.opts.model_name}_{name}",
            )
            for name, view in inspect.getmembers(type(self), lambda member: hasattr(member, "route"))
        ]
        return own + super().get_urls()

    def _guarded(self, view: Any) -> Callable[..., Any]:
        @require_http_methods(view.route.methods)
        def guarded(request: HttpRequest, pk: int, **arguments: Any) -> HttpResponseBase:
            obj = get_object_or_404(self.get_queryset(request), pk=pk)
            if view.route.role > Role.VIEWER and not self.allows(request, obj, view.route.role):
                raise PermissionDenied
            try:
                return _go_to(view(request, obj, **arguments) or obj)
            except InputError as error:
                messages.error(request, str(error))
                return _go_to(obj)
            except ObjectDoesNotExist as error:
                # It was erased or deleted during the request.
                raise Http404 from error

        return guarded

    def render(
        self, request: HttpRequest, template: str, obj: M | None = None, **context: Any
    ) -> HttpResponse:
        if obj is not None:
            context = {
                "object": obj,
                "title": str(obj),
                "project": self.project_of(obj),
                "can_edit": self.allows(request, obj, Role.EDITOR),
                "can_delete": self.has_delete_permission(request, obj),
                **context,
            }
        return render(
            request, template, {**self.admin_site.each_context(request), "opts": self.opts, **context}
        )

    def form_page(
        self,
        request: HttpRequest,
        form_class: Callable[..., forms.BaseForm],
        submit: Callable[..., Any],
        obj: M | None = None,
        *,
        initial: Mapping[str, Any] | None = None,
        choices: Mapping[str, QuerySet[Any]] | None = None,
        template: str = "admin/form.html",
        **context: Any,
    ) -> HttpResponse:
        """Show a form, and call `submit` with its values. Then go to what that returns, or to `obj`."""
        posted = (request.POST, request.FILES) if request.method == "POST" else ()
        form = form_class(*posted, initial={**request.GET.dict(), **(initial or {})}, label_suffix="")
        for name, queryset in (choices or {}).items():
            if isinstance(field := form.fields.get(name), forms.ModelChoiceField):
                field.queryset = queryset
        if form.is_valid():
            try:
                return _go_to(submit(**form.cleaned_data) or obj)
            except InputError as error:
                form.add_error(None, str(error))
            except ShowFormAgain:
                pass
        return self.render(request, template, obj, form=form, **context)
