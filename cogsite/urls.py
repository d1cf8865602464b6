from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from cogsite.server.health import health

urlpatterns = [
    path("", include("studies.participation.api.urls")),
    path("api/v1/", include("cogsite.api.urls")),
    path("health", health),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]
