from django.apps import AppConfig


class RevisionConfig(AppConfig):
    name = "revision"

    def ready(self) -> None:
        from cogsite.jobs.queues import delete_jobs_with
        from revision.models import Result, Tryout
        from studies.storage.files import delete_with_rows, one

        delete_jobs_with(Tryout)
        delete_with_rows(Result, maps=one, picture=one)
