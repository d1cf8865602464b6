"""Features kept by descriptor and image content, in one SQLite file that several processes may share."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from cogsite.errors import InputError

# The largest training, 10,000 images with every baseline, takes about 2.6 GB.
MAX_CACHE_BYTES = 4_000_000_000

_STORED = np.dtype("<f4")
_USED_BYTES = (
    "SELECT (page_count - freelist_count) * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
_DROP_OLDEST = "DELETE FROM features WHERE rowid = (SELECT min(rowid) FROM features)"


class FeatureCache:
    def __init__(self, path: Path, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self.path, self.max_bytes = path, max_bytes

    def get(self, descriptor: str, digests: Sequence[str]) -> dict[str, np.ndarray]:
        query = "SELECT vector FROM features WHERE descriptor = ? AND image = ?"
        with self._connection() as connection:
            rows = {digest: connection.execute(query, (descriptor, digest)).fetchone() for digest in digests}
        return {digest: np.frombuffer(row[0], _STORED) for digest, row in rows.items() if row}

    def put(self, vectors: Mapping[tuple[str, str], np.ndarray]) -> None:
        """Each vector's key is its descriptor and its image's digest. The oldest make room for them."""
        rows = [(*key, vector.astype(_STORED).tobytes()) for key, vector in vectors.items()]
        with self._connection() as connection:
            connection.executemany("INSERT OR IGNORE INTO features VALUES (?, ?, ?)", rows)
            while connection.execute(_USED_BYTES).fetchone()[0] > self.max_bytes:
                if not connection.execute(_DROP_OLDEST).rowcount:
                    break

    def forget(self, digests: Iterable[str]) -> None:
        with self._connection() as connection:
            # One descriptor is a miniature of the picture.
            connection.execute("PRAGMA secure_delete = ON")
            query = "DELETE FROM features WHERE image IN (SELECT value FROM json_each(?))"
            connection.execute(query, [json.dumps(list(digests))])

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
                connection.execute(
                    "CREATE TABLE IF NOT EXISTS features "
                    "(descriptor TEXT, image TEXT, vector BLOB, PRIMARY KEY (descriptor, image))"
                )
                yield connection
        except sqlite3.Error as error:
            raise InputError(
                f"Cannot use the feature cache {self.path} ({error}). Free some disk space, or delete "
                "that file: the features will be computed again."
            ) from error
