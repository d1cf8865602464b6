"""The real settings, on a data folder and servers of the test run's own."""

import atexit
import os
import shutil
import tempfile
from unittest import mock

from tests.support import servers

for name in os.environ.keys() - servers.without_own_settings(os.environ).keys():
    del os.environ[name]
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ["COGSITE_HOME"] = tempfile.mkdtemp(prefix="cogsite-test-")
atexit.register(shutil.rmtree, os.environ["COGSITE_HOME"], ignore_errors=True)

with mock.patch.dict(os.environ, servers.environment_of(servers.for_tests())):
    from cogsite.settings import *  # noqa: F403
    from cogsite.settings import COGSITE_HOME, DATABASES

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory, so that threads and locks behave as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": COGSITE_HOME / "test.sqlite3"}
else:
    # A connection that some thread keeps would stop the test database from being dropped.
    DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
