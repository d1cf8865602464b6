from PIL import Image


def fitted_size(size: tuple[int, int], long_side_px: int) -> tuple[int, int]:
    """The same shape with no side over `long_side_px`, never enlarged."""
    scale = min(1, long_side_px / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrink(
    image: Image.Image, size: tuple[int, int], box: tuple[float, float, float, float] | None = None
) -> Image.Image:
    # Averaging whole blocks down to twice the size is much quicker, and leaves the sharpness to Lanczos.
    return image.resize(size, Image.Resampling.LANCZOS, box, reducing_gap=2)
