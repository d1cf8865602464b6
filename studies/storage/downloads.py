"""Downloads that start at once, and whose memory use does not grow with their size."""

import io
import tempfile
import zipfile
from collections.abc import Iterable, Iterator

from django.core.files.storage import default_storage
from django.http import FileResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from studies.storage.files import CHUNK_BYTES

# A file's name in a zip, and its content in pieces.
Member = tuple[str, Iterable[bytes]]
TEXT_SUFFIXES = (".csv", ".html", ".json", ".svg", ".txt")


def file_download(name: str, stored: str) -> FileResponse:
    return FileResponse(default_storage.open(stored), as_attachment=True, filename=name)


def streamed_download(name: str, chunks: Iterable[bytes], content_type: str) -> StreamingHttpResponse:
    """If `chunks` raises, the server breaks the connection, and the client reports a failed download.

    Each chunk may be asked for in another thread, so no query may stay open between two: see `read_ahead`.
    """
    saved_as = str(content_disposition_header(True, name))
    return StreamingHttpResponse(chunks, content_type=content_type, headers={"Content-Disposition": saved_as})


def read_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The first chunk at once, and the rest through a temporary file.

    A slow client would otherwise hold the query behind them open, and on SQLite an erasure waits for that.
    """
    yield next(chunks)
    with tempfile.TemporaryFile() as rest:
        rest.writelines(chunks)
        rest.seek(0)
        while chunk := rest.read(CHUNK_BYTES):
            yield chunk


def zip_download(name: str, members: Iterable[Member]) -> StreamingHttpResponse:
    return streamed_download(name, zip_chunks(members), "application/zip")


def zip_chunks(members: Iterable[Member]) -> Iterator[bytes]:
    """A zip's directory comes last, so one that stops part-way does not open."""
    outlet = _Outlet()
    # Deflate even at level 0: some programs refuse a stored member whose size comes after it.
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, chunks in members:
            archive.compresslevel = 1 if name.endswith(TEXT_SUFFIXES) else 0
            # Only a table can outgrow the 2 GB of a plain member.
            with archive.open(name, "w", force_zip64=name.endswith(".csv")) as member:
                for chunk in chunks:
                    member.write(chunk)
                    if outlet.pieces:
                        yield outlet.take()
    yield outlet.take()


class _Outlet(io.RawIOBase):
    """It cannot seek, so ZipFile never goes back to what has been sent."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.pieces.append(data)
        return len(data)

    def take(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)
