"""Pretrained weights, from a folder or from the Hugging Face hub."""

import hashlib
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from revision.engine.networks.hub import downloading
from revision.engine.recipe import RevisionError

REPOSITORIES = {"vgg16": "timm/vgg16.tv_in1k", "resnet18": "timm/resnet18.tv_in1k"}
HUB_FILE = "model.safetensors"

# SHA-256 of the tensors we use, so that a change on the hub cannot silently change a study's images.
DIGESTS = {
    "vgg16": "ca0dd4c1fb2bbdd2725783de73dffb996db617f51106e72b50cd03dedd604b80",
    "resnet18": "91d49599d860767bd09909b2520ba91ea94d08b1beb48d9447bd1ad9b3ae8593",
}


def load_weights(backbone: str, names: Sequence[str], weights_dir: Path | None) -> dict[str, Tensor]:
    """The named tensors from `<weights_dir>/<backbone>.safetensors`, or else from the hub, cached."""
    path = (weights_dir or cache_dir()) / f"{backbone}.safetensors"
    if weights_dir is None and not path.exists():
        _store(_download(backbone, names), path)
    try:
        with safe_open(path, framework="pt") as file:
            return {name: file.get_tensor(name) for name in names}
    except (OSError, SafetensorError) as error:
        raise RevisionError(
            f"Cannot read the {backbone} weights from {path} ({error}). "
            f"Put {HUB_FILE} from {REPOSITORIES[backbone]} on the Hugging Face hub there, under that name."
        ) from error


def cache_dir() -> Path:
    """Where downloads are kept. A copy of this folder serves as `weights_dir` on another machine."""
    try:
        from huggingface_hub import cached_assets_path

        return cached_assets_path("cogsite", namespace="backbones")
    except (ImportError, OSError) as error:
        raise RevisionError(f"Cannot keep downloaded weights ({error}). Give a weights folder.") from error


def _download(backbone: str, names: Sequence[str]) -> dict[str, Tensor]:
    """Fetch only the byte ranges of the named tensors: 7 MB of VGG-16's 553 MB."""
    from huggingface_hub import HfFileSystem, parse_safetensors_file_metadata

    repository = REPOSITORIES[backbone]
    advice = f"Or give a weights folder that holds {backbone}.safetensors."
    tensors = {}
    with downloading(repository, advice=advice):
        layout = parse_safetensors_file_metadata(repository, HUB_FILE).tensors
        with HfFileSystem().open(f"{repository}/{HUB_FILE}", "rb", cache_type="none") as file:
            data_start = file.size - max(entry.data_offsets[1] for entry in layout.values())
            for name in names:
                start, end = layout[name].data_offsets
                file.seek(data_start + start)
                data = bytearray(file.read(end - start))
                tensors[name] = torch.frombuffer(data, dtype=torch.float32).reshape(layout[name].shape)
    if _digest(tensors) != DIGESTS[backbone]:
        raise RevisionError(
            f"The weights downloaded from {repository} are not the expected ones. Try again. {advice}"
        )
    return tensors


def _digest(tensors: Mapping[str, Tensor]) -> str:
    return hashlib.sha256(b"".join(tensors[name].numpy().tobytes() for name in sorted(tensors))).hexdigest()


def _store(tensors: dict[str, Tensor], path: Path) -> None:
    # Workers may start together, and none may see half a file.
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            partial = Path(folder) / path.name
            partial.write_bytes(save(tensors))
            partial.replace(path)
    except OSError as error:
        raise RevisionError(f"Cannot save the downloaded weights as {path} ({error}).") from error
