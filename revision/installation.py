"""Where this installation runs its networks and keeps their weights."""

from argparse import ArgumentParser
from pathlib import Path

from django.conf import settings


def weights_folder() -> Path | None:
    """None where weights come from the hub."""
    return Path(settings.COGSITE_WEIGHTS) if settings.COGSITE_WEIGHTS else None


def add_device_option(parser: ArgumentParser) -> None:
    about = "where networks run: auto, cpu, mps, cuda, cuda:1, ... (default: %(default)s)"
    parser.add_argument("--device", default=settings.COGSITE_DEVICE, help=about)
