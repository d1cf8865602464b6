"""Files in the data folder, as durable as the rows that name them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage

from cogsite.environment.flushing import flush_to_disk


class DiskStorage(FileSystemStorage):
    def _save(self, name: str, content: Any) -> str:
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            flush_to_disk(Path(self.path(name)))
        except OSError:
            # On a full disk, half a file would only take up what room is left.
            with suppress(OSError):
                self.delete(name)
            raise
        return name
