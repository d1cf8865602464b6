"""The option by which a command takes corrections."""

from argparse import ArgumentParser
from pathlib import Path

from cogsite.errors import InputError
from studies.stimuli.names.corrections import read_corrections


def add_matches_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--image-matches",
        type=Path,
        metavar="FILE",
        help="table with columns image and same_as, to join names, or with same_as empty to part them",
    )


def corrections_from(path: Path | None) -> dict[str, str]:
    """The value of --image-matches."""
    try:
        return read_corrections(path.read_bytes(), name=path.name) if path else {}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
