"""Marks a JPEG as sRGB on its way to a browser.

Firefox converts only marked images to the display's colours, and shows the rest oversaturated on a
wide-gamut one. Stored files stay bare, so those of every release take this same way out.
"""

import struct

from PIL import ImageCms


def _profile_segment() -> bytes:
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    # The time of its making, which would differ from one process to the next.
    struct.pack_into(">6H", profile, 24, 2000, 1, 1, 0, 0, 0)
    # Part 1 of 1.
    content = b"ICC_PROFILE\0\1\1" + profile
    return struct.pack(">HH", 0xFFE2, 2 + len(content)) + content


PROFILE_SEGMENT = _profile_segment()


def tagged_as_srgb(jpeg: bytes) -> bytes:
    """A JPEG from `studies.stimuli.imaging.encoding`, with the profile added and no other byte changed."""
    # The JFIF header must stay first.
    header_end = 4 + int.from_bytes(jpeg[4:6])
    return jpeg[:header_end] + PROFILE_SEGMENT + jpeg[header_end:]
