"""Run a pretrained vision transformer, and pool its tokens."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from safetensors import SafetensorError

from cogsite.errors import InputError
from revision.engine.networks.devices import choose_device, running_on
from revision.errors import as_input_errors

# Naming the classes here means that nothing in a model's folder chooses the code that runs.
_CLASSES = {
    "dinov2": ("Dinov2Model", "BitImageProcessor"),
    "siglip": ("SiglipVisionModel", "SiglipImageProcessor"),
    "siglip_vision_model": ("SiglipVisionModel", "SiglipImageProcessor"),
}


class Network:
    @as_input_errors()
    def __init__(self, folder: Path, device: str) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._device = choose_device(device)
        try:
            self._processor, model = _load(folder)
        except (OSError, ValueError, LookupError, RuntimeError, SafetensorError) as error:
            raise InputError(f"Cannot load the embedding in {folder}: {error}") from error
        # Where a processor has bfloat16 instructions they nearly triple its speed.
        short = self._device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self._dtype = torch.bfloat16 if short else torch.float32
        self._model = model.to(self._device, self._dtype).eval()
        self._class_tokens = int(model.config.model_type == "dinov2")

    @as_input_errors()
    def embed(self, image: Image.Image) -> np.ndarray:
        """(9, width): the summary token, then the patch tokens' means and spreads at four depths.

        Images go one at a time, so that an image's features never depend on the others in a batch.
        """
        pixels = self._processor([image], return_tensors="pt").pixel_values
        with torch.inference_mode(), running_on(self._device):
            output = self._model(pixels.to(self._device, self._dtype), output_hidden_states=True)
        depth = len(output.hidden_states) - 1
        layers = [output.hidden_states[depth * quarter // 4] for quarter in range(1, 5)]
        tokens = torch.cat(layers)[:, self._class_tokens :].float()
        return torch.cat([output.pooler_output.float(), tokens.mean(1), tokens.std(1)]).cpu().numpy()


def _load(folder: Path) -> tuple[Any, Any]:
    kind = json.loads((folder / "config.json").read_bytes()).get("model_type")
    if kind not in _CLASSES:
        raise ValueError(f"it is a “{kind}” model, and only DINOv2 and SigLIP models can be used.")
    model_class, processor_class = (getattr(transformers, name) for name in _CLASSES[kind])
    model, loading = model_class.from_pretrained(
        folder, use_safetensors=True, attn_implementation="sdpa", output_loading_info=True
    )
    if loading["missing_keys"]:
        raise ValueError("its weights are incomplete.")
    return processor_class.from_pretrained(folder), model
