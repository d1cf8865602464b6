"""The published weights are not used here. The file that these tests write has their names and shapes."""

import hashlib

import huggingface_hub
import numpy as np
import pytest
import torch

from revision.engine.editing import hed
from revision.engine.editing.edges import edge_finder, ridges
from revision.engine.editing.hed import FILE, Hed
from revision.engine.recipe import RevisionError, make_recipe
from revision.engine.reviser import Reviser

PAPER = make_recipe(preset="paper")


def horizon_detector():
    """Weights whose first stage responds where red falls from one row to the next."""
    weights = {name: torch.zeros_like(tensor) for name, tensor in Hed().state_dict().items()}
    weights["block1.convs.0.weight"][0, 0, :2, 1] = torch.tensor([1.0, -1.0])
    weights["block1.convs.1.weight"][0, 0, 1, 1] = weights["block1.projection.weight"][0, 0] = 1
    weights["block5.projection.bias"] -= 50
    return weights


def test_edges_come_from_the_weights_in_the_folder(tmp_path, device):
    torch.save(horizon_detector(), tmp_path / FILE)
    scene = np.zeros((48, 64, 3), dtype=np.uint8)
    scene[:20, :, 0], scene[20:35, :, 0] = 200, 20
    edges = edge_finder(PAPER, device, tmp_path)(scene)
    assert edges[20].all() and edges.sum() == 64


def test_a_wide_band_is_thinned_to_its_crest():
    y, x = torch.meshgrid(torch.arange(30.0), torch.arange(30.0), indexing="ij")
    band = (-((x - 12) ** 2) / 18).exp() * (1 + 0.01 * y.sin())
    assert ((band > 0.5).sum(1) == 7).all()
    assert (ridges(band) & (band > 0.5)).equal(x == 12)


def test_the_paper_preset_stops_without_hed_unless_other_edges_are_chosen(monkeypatch, weights_dir):
    def refused(*args, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refused)
    with pytest.raises(RevisionError, match=r"HED edges are missing.*ControlNetHED\.pth.*canny"):
        Reviser(PAPER, device="cpu", weights_dir=weights_dir)
    chosen = Reviser(make_recipe(preset="paper", edges="canny"), device="cpu", weights_dir=weights_dir)
    assert chosen.recipe.hue_range == 0.35


def test_a_download_is_used_only_if_it_is_the_pinned_file(monkeypatch, tmp_path):
    served = {hed.REVISION: tmp_path / FILE}
    torch.save(horizon_detector(), tmp_path / FILE)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, revision, **options: served[revision])
    with pytest.raises(RevisionError, match="not the expected"):
        hed.load_hed(None)
    monkeypatch.setattr(hed, "DIGEST", hashlib.sha256((tmp_path / FILE).read_bytes()).hexdigest())
    assert hed.load_hed(None).block5.projection.bias == -50


def test_a_weights_file_cannot_run_code(tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save(MakesAFile(), tmp_path / FILE)
    with pytest.raises(RevisionError, match="no usable"):
        edge_finder(PAPER, torch.device("cpu"), tmp_path)
    assert not (tmp_path / "ran").exists()
