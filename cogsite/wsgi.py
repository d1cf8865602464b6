import gc
import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "cogsite.settings"

# Pages import these on first use, to spare the commands. Here that would cost some researcher a second.
IMPORTED_ON_USE = (
    "cogsite.urls",
    "cogsite.jobs.broker",
    "cogsite.jobs.sqlite_broker",
    "sqlalchemy.dialects.sqlite",
    "analysis.fusion.admin.matching",
    "analysis.datasets.reading",
    "analysis.prediction.path_weights",
    "analysis.prediction.targets",
    "analysis.scoring.imported_scores",
)

application = get_wsgi_application()

for module in IMPORTED_ON_USE:
    import_module(module)
# Or every full collection would walk through all those modules, in the middle of a request.
gc.freeze()
