from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "studies"

    def ready(self) -> None:
        from cogsite.jobs.queues import delete_jobs_with
        from studies import files
        from studies.models import Collection, HeldTable, Stimulus, Study, Upload

        files.delete_with_rows(
            Stimulus, lambda row: {row.source.name, row.display.name, row.thumbnail.name, row.lossless.name}
        )
        files.delete_with_rows(Upload, lambda row: [stored for _, stored in row.files])
        files.delete_with_rows(HeldTable, lambda row: [row.file])
        delete_jobs_with(Collection, Study)
