"""The files in one upload: the upload itself, or the members of a zip. Nothing is written to disk."""

import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import BinaryIO

from cogsite.errors import InputError
from studies.stimuli.imaging import limits

ENCRYPTED_FLAG = 0x1
UTF8_FLAG = 0x800
UNIX_SYSTEMS = (3, 19)
# The standard library puts no bound on the output of its other decompressors.
SUPPORTED_COMPRESSION = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
DEFLATE64 = 9
CLUTTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini"}
MACOS_FOLDER_ICON = "Icon\r"
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)

SPLIT_ADVICE = "Split it into several smaller zips."
TOO_MANY_FILES = f"The zip holds more than the limit of {limits.MAX_ZIP_FILES:,} files. {SPLIT_ADVICE}"


@dataclass(frozen=True)
class Entry:
    path: PurePosixPath
    """Relative, in Unicode NFC, with no `..` in it."""
    read: Callable[[], bytes]
    """Raises InputError for this entry alone. The upload must still be open."""


def unpack(name: str, file: BinaryIO) -> Iterator[Entry]:
    """A plain file itself, or a zip's members in natural order. A bad zip raises InputError at once."""
    path = _clean_path(name)
    size = file.seek(0, os.SEEK_END)
    if not is_zip(path):
        return iter([Entry(path, partial(_read_plain, file, size))])

    archive = _open_zip(file, size)
    named = ((_member_name(member), member) for member in archive.infolist())
    members = [(_clean_path(name), member) for name, member in named if _is_content(name)]
    _check_contents([member for _, member in members])
    members.sort(key=lambda pair: _natural_order(pair[0]))
    return (Entry(path, partial(_read_member, archive, member, path)) for path, member in members)


def is_zip(path: PurePosixPath) -> bool:
    # By name, because a spreadsheet is a zip inside too.
    return path.suffix.lower() == ".zip"


def _open_zip(file: BinaryIO, size: int) -> zipfile.ZipFile:
    if size > limits.MAX_ZIP_BYTES:
        raise InputError(
            f"The zip is over the limit of {limits.MAX_ZIP_BYTES / limits.GIGABYTE:g} GB. {SPLIT_ADVICE}"
        )
    try:
        _check_directory_size(file)
        return zipfile.ZipFile(file)
    except ZIP_ERRORS as error:
        raise InputError("This is not a zip, or it is damaged or cut short. Make the zip again.") from error


def _check_directory_size(file: BinaryIO) -> None:
    """ZipFile parses the whole directory on opening, which takes seconds for a million names."""
    if not (end_record := zipfile._EndRecData(file)):  # type: ignore[attr-defined]
        return
    records, directory_bytes = end_record[4:6]
    # Folders and clutter have records too, so the exact count comes later.
    most_records = 4 * limits.MAX_ZIP_FILES
    if records > most_records or directory_bytes > 512 * most_records:
        raise InputError(TOO_MANY_FILES)


def _check_contents(members: list[zipfile.ZipInfo]) -> None:
    if not members:
        raise InputError("The zip holds no files. Make it again from the folder of images.")
    if len(members) > limits.MAX_ZIP_FILES:
        raise InputError(TOO_MANY_FILES)
    if sum(member.file_size for member in members) > limits.MAX_UNZIPPED_BYTES:
        raise InputError(
            f"The zip unpacks to more than the limit of {limits.MAX_UNZIPPED_BYTES / limits.GIGABYTE:g} GB. "
            f"{SPLIT_ADVICE}"
        )


def _member_name(member: zipfile.ZipInfo) -> str:
    # macOS writes UTF-8 without setting the flag for it, so zipfile has taken those names for cp437.
    if member.create_system in UNIX_SYSTEMS and not member.flag_bits & UTF8_FLAG:
        return member.orig_filename.encode("cp437").decode(errors="replace")
    return member.filename


def _is_content(name: str) -> bool:
    """False for folders, and for what an operating system hides in them."""
    if name.endswith(("/", "\\", MACOS_FOLDER_ICON)):
        return False
    return not any(part.startswith(".") or part.lower() in CLUTTER for part in _clean_path(name).parts)


def _clean_path(name: str) -> PurePosixPath:
    name = re.sub(r"[\x00-\x1f]", "", unicodedata.normalize("NFC", name))
    parts = re.split(r"[/\\]", re.sub(r"^[A-Za-z]:(?=[/\\])", "", name))
    return PurePosixPath(*[part for part in parts if part not in ("", ".", "..")] or ["unnamed"])


def _natural_order(path: PurePosixPath) -> list[list[str | tuple[int, str]]]:
    """A sort key that ignores case and puts 2 before 10."""
    return [
        [
            (len(run.lstrip("0")), run.lstrip("0")) if index % 2 else run
            for index, run in enumerate(re.split(r"([0-9]+)", part.casefold()))
        ]
        for part in path.parts
    ]


def _read_plain(file: BinaryIO, size: int) -> bytes:
    if size > limits.MAX_IMAGE_BYTES:
        raise InputError(limits.FILE_TOO_LARGE)
    file.seek(0)
    return file.read()


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: PurePosixPath) -> bytes:
    if is_zip(path):
        raise InputError("A zip inside a zip is not unpacked. Upload it on its own.")
    if member.file_size > limits.MAX_IMAGE_BYTES:
        raise InputError(limits.FILE_TOO_LARGE)
    if member.flag_bits & ENCRYPTED_FLAG:
        raise InputError("The file is protected by a password. Make the zip again without one.")
    if member.compress_type == DEFLATE64:
        raise InputError(
            "The file is compressed with Deflate64, which Windows uses for very large zips and which is "
            "not supported. Make zips of under 2 GB, or upload the images themselves."
        )
    if member.compress_type not in SUPPORTED_COMPRESSION:
        raise InputError("The file's compression method is not supported. Make the zip again with Deflate.")
    try:
        with archive.open(member) as content:
            # Given a length, a member that lies about its size fails its checksum before filling the memory.
            return content.read(member.file_size + 1)
    except ZIP_ERRORS as error:
        raise InputError("The file is damaged inside the zip. Make the zip again.") from error
