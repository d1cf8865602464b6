from pathlib import Path

from django.conf import settings

from analysis.prediction.installed_cache import cache_file
from analysis.prediction.workspace import Workspace
from revision.installation import weights_folder


def installed_workspace(*, device: str | None = None, weights_dir: Path | None = None) -> Workspace:
    """The workspace that this installation's settings describe, unless told otherwise."""
    return Workspace(cache_file(), device or settings.COGSITE_DEVICE, weights_dir or weights_folder())
