from typing import Any

from django.contrib import admin
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse

from cogsite.site.submissions import acting_once

SECTIONS = {
    "studies_project": "Projects",
    "studies_collection": "Images",
    "revision_run": "Revision runs",
    "studies_study": "Studies",
    "analysis_dataset": "Data sets",
    "analysis_analysis": "Reports",
}


class AdminSite(admin.AdminSite):
    site_header = site_title = "cogsite"
    site_url = None
    enable_nav_sidebar = False
    login_form = AuthenticationForm

    def has_permission(self, request: HttpRequest) -> bool:
        # Projects decide what an account reaches, so it needs no staff flag.
        return request.user.is_active

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        return super().admin_view(acting_once(view), cacheable)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        from cogsite.server.health import notices

        sections = SECTIONS | ({"auth_user": "Accounts"} if request.user.is_superuser else {})
        links = [(label, reverse(f"admin:{name}_changelist")) for name, label in sections.items()]
        return super().each_context(request) | {
            "sections": [(label, url, request.path.startswith(url)) for label, url in links],
            # Called by the template, so that only a page that shows them pays for the query.
            "server_notices": notices,
        }

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        # The header's sections stand in for the stock list of models.
        return super().get_app_list(request, app_label) if app_label else []

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        from cogsite.site.guide import home

        return super().index(request, home(request))
