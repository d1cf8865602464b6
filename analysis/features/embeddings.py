"""Find a pretrained embedding, on the Hugging Face hub or in a folder, and identify its weights."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cogsite.errors import InputError
from revision.engine.networks.hub import file_digest, hub_file
from revision.errors import as_input_errors

_FILES = ["config.json", "preprocessor_config.json", "model.safetensors"]
# One learnt from images alone and one from images with captions, because they notice different things.
# Each is held to one revision, so that a change on the hub cannot change a study's numbers.
_REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}
DEFAULT_EMBEDDINGS = tuple(_REVISIONS)


@dataclass(frozen=True)
class Embedding:
    name: str
    """A repository on the hub, or a folder."""
    revision: str | None
    digest: str
    """The SHA-256 of its weights."""


def find_embedding(name: str, revision: str | None, weights_dir: Path | None) -> tuple[Embedding, Path]:
    """The embedding with the folder that holds its files, downloaded if need be."""
    if Path(name).is_dir():
        folder = Path(name).resolve()
        name, revision = str(folder), None
    elif weights_dir and (weights_dir / Path(name).name).is_dir():
        folder = weights_dir / Path(name).name
    else:
        folder = _from_hub(name, revision or _REVISIONS.get(name))
        revision = folder.name
    if not all((folder / file).is_file() for file in _FILES):
        raise InputError(f"The embedding {name} must hold the files {', '.join(_FILES)}.")
    weights = folder / "model.safetensors"
    return Embedding(name, revision, _digest(weights, weights.stat().st_ctime_ns)), folder


@cache
def _digest(path: Path, changed_at_ns: int) -> str:
    """Reading the weights takes a second, so it is repeated only if they have changed."""
    return file_digest(path)


@as_input_errors()
def _from_hub(name: str, revision: str | None) -> Path:
    advice = f"Or check the embedding's name, or give a folder that holds {', '.join(_FILES)}."
    paths = [hub_file(name, file, revision=revision, advice=advice) for file in _FILES]
    return paths[0].parent
