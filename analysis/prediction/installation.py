from pathlib import Path

from django.conf import settings

from analysis.installed_cache import cache_file
from analysis.prediction.workspace import Workspace


def installed_workspace(*, device: str | None = None, weights_dir: Path | None = None) -> Workspace:
    """The workspace that this installation's settings describe, unless told otherwise."""
    configured = Path(settings.COGSITE_WEIGHTS) if settings.COGSITE_WEIGHTS else None
    return Workspace(cache_file(), device or settings.COGSITE_DEVICE, weights_dir or configured)
