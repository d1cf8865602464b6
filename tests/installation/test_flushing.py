"""macOS is played by its name and its one extra call. No test cuts the power."""

import errno
import os
from types import SimpleNamespace

import pytest
from django.core.files.base import ContentFile
from django.db.utils import ConnectionHandler

from cogsite.backups.writing import write_backup
from cogsite.environment import data_folder, flushing, services
from cogsite.environment.disk_storage import DiskStorage

F_FULLFSYNC = 51


@pytest.fixture
def mac(monkeypatch):
    drive = SimpleNamespace(cached=set(), written=set(), error=None)

    def empty_cache(descriptor, command):
        assert command == F_FULLFSYNC
        if drive.error:
            raise OSError(drive.error, os.strerror(drive.error))
        drive.written |= drive.cached

    drive.holds = lambda file: {file.stat().st_ino, file.parent.stat().st_ino} <= drive.written
    monkeypatch.setattr(flushing, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(flushing, "fcntl", SimpleNamespace(fcntl=empty_cache, F_FULLFSYNC=F_FULLFSYNC))
    monkeypatch.setattr(os, "fsync", lambda descriptor: drive.cached.add(os.fstat(descriptor).st_ino))
    return drive


def test_a_stored_file_leaves_the_drives_cache(mac, tmp_path):
    assert mac.holds(tmp_path / DiskStorage(tmp_path).save("1/a.png", ContentFile(b"pixels")))


def test_the_secret_key_leaves_the_drives_cache(mac, tmp_path):
    data_folder.secret_key(tmp_path)
    assert mac.holds(tmp_path / data_folder.KEY_FILE)
    mac.cached, mac.written = set(), set()
    data_folder.replace_secret_key(tmp_path, "another")
    assert mac.holds(tmp_path / data_folder.KEY_FILE)


def test_a_backup_leaves_the_drives_cache(mac, transactional_db, tmp_path):
    write_backup(tmp_path / "backup.zip")
    assert mac.holds(tmp_path / "backup.zip")


def test_a_share_without_the_full_flush_works_but_a_failing_drive_does_not(mac, tmp_path):
    mac.error = errno.ENOTSUP
    DiskStorage(tmp_path).save("a.png", ContentFile(b"pixels"))
    mac.error = errno.EIO
    with pytest.raises(OSError, match="Input/output"):
        DiskStorage(tmp_path).save("b.png", ContentFile(b"pixels"))
    assert [file.name for file in tmp_path.iterdir()] == ["a.png"]


def test_sqlite_is_told_to_flush_fully(db, tmp_path):
    connection = ConnectionHandler({"default": services.database("", tmp_path)})["default"]
    with connection.cursor() as cursor:
        names = ("synchronous", "fullfsync", "checkpoint_fullfsync")
        assert [cursor.execute(f"PRAGMA {name}").fetchone() for name in names] == [(2,), (1,), (1,)]
    connection.close()
