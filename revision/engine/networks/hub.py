"""Files from the Hugging Face hub. Web processes import this module, so it stays free of torch."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from revision.engine.recipe import RevisionError


def hub_file(
    repository: str, name: str, *, revision: str | None = None, digest: str = "", advice: str
) -> Path:
    """The cached file, downloaded if need be. `advice` says how to do without the hub."""
    with downloading(repository, advice=advice):
        path = _fetch(repository, name, revision)
    if digest and file_digest(path) != digest:
        raise RevisionError(f"{path} is not the expected file. Delete it and try again. {advice}")
    return path


@contextmanager
def downloading(repository: str, *, advice: str) -> Iterator[None]:
    try:
        yield
    # The hub client's errors share no base class, and its HTTP library changes between releases.
    except Exception as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise RevisionError(
            f"Cannot download {repository} from the Hugging Face hub ({cause}). "
            f"Check the connection. {advice}"
        ) from error


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _fetch(repository: str, name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    # The cache first, or a machine with no connection would wait for the hub each time.
    with suppress(OSError, ValueError):
        return Path(hf_hub_download(repository, name, revision=revision, local_files_only=True))
    return Path(hf_hub_download(repository, name, revision=revision))
