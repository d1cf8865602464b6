from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        from analysis.models import Analysis, Dataset
        from analysis.prediction.installed_cache import forget_features
        from cogsite.common.bulk_delete import pre_bulk_delete
        from cogsite.jobs.queues import delete_jobs_with
        from studies.models import Stimulus
        from studies.storage import files

        files.delete_with_rows(Analysis, inputs=dict.values, results=dict.values)
        files.delete_with_rows(Dataset, file=files.one)
        delete_jobs_with(Analysis)
        pre_bulk_delete.connect(forget_features, sender=Stimulus)
