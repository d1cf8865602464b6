from django.db import models


class Installation(models.Model):
    """The one row by which a process can tell that it has the same key and files as the others."""

    key_digest = models.CharField(max_length=64)
    # The name of a small stored file.
    marker = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.marker


class Submission(models.Model):
    """An admin form that is being acted on, or lately was. See cogsite.site.submissions."""

    # Digests: of all that was sent, and of the one showing of a page that it was sent from.
    key = models.CharField(max_length=64, primary_key=True)
    page = models.CharField(max_length=64)
    # Empty until the form has acted.
    sealed_outcome = models.TextField(blank=True)
    received_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.key
