from django.apps import AppConfig
from django.contrib.admin import apps


class CogsiteConfig(AppConfig):
    default = True
    name = "cogsite"

    def ready(self) -> None:
        from cogsite.models import Installation
        from studies.storage import files

        files.declare(Installation, marker=files.one)


class AdminConfig(apps.AdminConfig):
    default = False
    default_site = "cogsite.site.admin_site.AdminSite"
