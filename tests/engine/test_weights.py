import huggingface_hub
import pytest
import torch
from safetensors.torch import load_file, save_file

from revision.engine.networks import weights
from revision.engine.networks.backbones import load_backbone
from revision.engine.recipe import RevisionError


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "cache_dir", lambda: tmp_path)
    return tmp_path


@pytest.fixture
def online(weights_dir):
    if weights_dir:
        pytest.skip("this host takes its weights from a folder")


def go_offline(monkeypatch):
    def unreachable(*args, **kwargs):
        raise ConnectionError("no network")

    monkeypatch.setattr(huggingface_hub, "parse_safetensors_file_metadata", unreachable)


def test_downloads_only_what_is_needed_and_then_works_offline(online, empty_cache, monkeypatch):
    downloaded = load_backbone("vgg16").state_dict()
    (file,) = empty_cache.iterdir()
    assert 6e6 < file.stat().st_size < 8e6
    go_offline(monkeypatch)
    torch.testing.assert_close(load_backbone("vgg16").state_dict(), downloaded)
    torch.testing.assert_close(load_backbone("vgg16", empty_cache).state_dict(), downloaded)


def test_unexpected_download_is_refused_and_not_kept(online, empty_cache, monkeypatch):
    monkeypatch.setitem(weights.DIGESTS, "resnet18", "0" * 64)
    with pytest.raises(RevisionError, match="not the expected ones"):
        load_backbone("resnet18")
    assert not list(empty_cache.iterdir())


def test_unreachable_hub_says_what_to_do(empty_cache, monkeypatch):
    go_offline(monkeypatch)
    with pytest.raises(RevisionError, match=r"no network.*weights folder"):
        load_backbone("vgg16")


@pytest.mark.parametrize(
    "write",
    [lambda path: None, lambda path: path.write_text("<html>"), lambda path: save_file({}, path)],
    ids=["absent", "damaged", "empty"],
)
def test_unusable_file_in_a_folder_is_named(tmp_path, write):
    write(tmp_path / "vgg16.safetensors")
    with pytest.raises(RevisionError, match=r"vgg16\.safetensors"):
        load_backbone("vgg16", tmp_path)


def test_weights_of_another_shape_are_refused(tmp_path, weights_dir):
    load_backbone("resnet18", weights_dir)
    tensors = load_file((weights_dir or weights.cache_dir()) / "resnet18.safetensors")
    save_file(tensors | {"conv1.weight": torch.zeros(64, 3, 3, 3)}, tmp_path / "resnet18.safetensors")
    with pytest.raises(RevisionError, match="shapes"):
        load_backbone("resnet18", tmp_path)
