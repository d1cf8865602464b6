"""Makes what was written survive a power cut. On macOS, fsync alone leaves it in the drive's own cache."""

import errno
import fcntl
import os
import sys
from pathlib import Path

# FULL, because an acknowledged answer cannot be collected again. The other two act only on macOS.
SQLITE_PRAGMAS = "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA checkpoint_fullfsync=ON"


def flush_to_disk(file: Path) -> None:
    """Its content, and its name in its folder."""
    for path in (file, file.parent):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            # This is slow, and covers everything that the drive has been sent before it.
            if path == file.parent:
                _empty_drive_cache(descriptor)
        finally:
            os.close(descriptor)


def _empty_drive_cache(descriptor: int) -> None:
    if sys.platform == "darwin":
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            # A network share, where a backup may well go, offers nothing beyond fsync.
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
