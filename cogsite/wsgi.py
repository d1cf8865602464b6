import gc
import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "cogsite.settings"

# Pages import these on first use, to spare the commands. Here that would cost some researcher a second.
IMPORTED_ON_USE = (
    "cogsite.urls",
    "analysis.fusion.admin.matching",
    "analysis.datasets.reading",
    "analysis.prediction.path_weights",
    "analysis.prediction.targets",
    "analysis.scoring.imported_scores",
)
# An installation with Redis never needs these, and SQLAlchemy is large.
SQLITE_BROKER = ("cogsite.jobs.sqlite_broker", "sqlalchemy.dialects.sqlite")

application = get_wsgi_application()

has_sqlite_broker = import_module("cogsite.jobs.broker").is_sqlite()
for module in IMPORTED_ON_USE + (SQLITE_BROKER if has_sqlite_broker else ()):
    import_module(module)
# Or every full collection would walk through all those modules, in the middle of a request.
gc.freeze()
