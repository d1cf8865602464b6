"""The folder that holds an installation's database, images and secret key."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cogsite.environment.flushing import flush_to_disk

KEY_FILE = "secret-key"


def prepare(folder: str) -> Path:
    home = Path(folder).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    path = home / KEY_FILE
    if not path.exists():
        # Linking a finished file is atomic, so processes that start together agree on one key.
        with _draft(home, secrets.token_urlsafe(50)) as draft, suppress(FileExistsError):
            os.link(draft, path)
    return path.read_text()


def replace_secret_key(home: Path, key: str) -> None:
    with _draft(home, key) as draft:
        draft.replace(home / KEY_FILE)


@contextmanager
def _draft(home: Path, key: str) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(dir=home)
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(key)
        flush_to_disk(Path(name))
        yield Path(name)
        flush_to_disk(home / KEY_FILE)
    finally:
        Path(name).unlink(missing_ok=True)
