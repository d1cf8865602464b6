from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "studies"

    def ready(self) -> None:
        from cogsite.jobs.models import Job
        from cogsite.jobs.queues import delete_jobs_with
        from studies.models import Collection, HeldTable, Stimulus, Study, Upload
        from studies.storage import files
        from studies.storage.files import one

        files.delete_with_rows(Stimulus, source=one, display=one, thumbnail=one, lossless=one)
        files.delete_with_rows(Upload, files=lambda pairs: [stored for _, stored in pairs])
        files.delete_with_rows(HeldTable, file=one)
        # An import's archive, which studies.copying.imports removes.
        files.declare(Job, parameters=lambda parameters: [parameters.get("archive")])
        delete_jobs_with(Collection, Study)
