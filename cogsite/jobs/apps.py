from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules

from cogsite.jobs.connections import ask_to_be_probed


class JobsConfig(AppConfig):
    name = "cogsite.jobs"

    def ready(self) -> None:
        connection_created.connect(ask_to_be_probed)
        autodiscover_modules("tasks")
