"""Choosing the device, and making it repeat its results."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from revision.engine.recipe import RevisionError

# Only CUDA's allocator has an exception of its own. The CPU, Apple's GPU, cuDNN and cuBLAS say one of these.
LACK_OF_MEMORY = ("out of memory", "allocate memory", "not enough memory", "_ALLOC")


class OutOfMemory(RevisionError):
    pass


def choose_device(name: str) -> torch.device:
    """The named device, or for "auto" the first available of CUDA, Apple's GPU and the CPU."""
    available = ["cpu"]
    if torch.cuda.is_available():
        available = ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count())), "cpu"]
    elif torch.backends.mps.is_available():
        available = ["mps", "cpu"]
    if name == "auto":
        return torch.device(available[0])
    if name not in available:
        raise RevisionError(f"There is no device {name!r} here. Choose from: auto, {', '.join(available)}.")
    return torch.device(name)


def describe_device(device: torch.device) -> dict[str, str]:
    """What a report records, since results differ slightly with both."""
    return {"device": str(device), "torch": str(torch.__version__)}


@contextmanager
def running_on(device: torch.device) -> Iterator[None]:
    """Use only kernels that repeat their results, and explain a lack of memory."""
    try:
        with torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True, allow_tf32=True):
            yield
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, RuntimeError) and not _is_lack_of_memory(error):
            raise
        raise OutOfMemory(
            f"Device {device} ran out of memory. Stop other programs that use it, or choose another device."
        ) from error


def _is_lack_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in LACK_OF_MEMORY)


def wait_for(device: torch.device) -> None:
    """Block until queued work is done, so that a clock reading includes it."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
