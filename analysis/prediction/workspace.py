"""Where this machine keeps features and embeddings, and the device on which it computes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.features.cache import FeatureCache
from analysis.features.describing import Describer
from analysis.features.embeddings import Embedding, find_embedding
from cogsite.errors import InputError


@dataclass(frozen=True)
class Workspace:
    cache_file: Path
    device: str = "auto"
    weights_dir: Path | None = None
    """Searched before the hub, for a folder named as the last part of an embedding's name."""

    def find(self, names: Sequence[str]) -> list[Embedding]:
        embeddings = [find_embedding(name, None, self.weights_dir)[0] for name in names]
        if len({embedding.digest for embedding in embeddings}) < len(names):
            raise InputError("Two of the embeddings have the same weights. Name each one once.")
        return embeddings

    def describer(self, embeddings: Sequence[Embedding]) -> Describer:
        folders = {}
        for embedding in embeddings:
            found, folders[embedding.digest] = find_embedding(
                embedding.name, embedding.revision, self.weights_dir
            )
            if found.digest != embedding.digest:
                raise InputError(
                    f"The weights in {folders[embedding.digest]} are not those of {embedding.name} with "
                    "which this predictor was trained."
                )
        return Describer(FeatureCache(self.cache_file), folders, self.device)
