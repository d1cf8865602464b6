from django.apps import AppConfig
from django.db.models.signals import pre_delete


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        from analysis.installed_cache import forget_features
        from analysis.models import Analysis, Dataset
        from cogsite.jobs.queues import delete_jobs_with
        from studies import files

        files.delete_with_rows(Analysis, lambda row: row.files.values())
        files.delete_with_rows(Dataset, lambda row: [row.file])
        delete_jobs_with(Analysis)
        pre_delete.connect(forget_features, sender="studies.Collection")
