"""Settings. Everything an installation can change is an environment variable: see docs/running.md."""

from datetime import timedelta
from pathlib import Path

import django_stubs_ext
import environ
from csp.constants import NONE, SELF

from cogsite.environment import data_folder, services

# Lets ModelAdmin[Study] and its kin be written at run time.
django_stubs_ext.monkeypatch()

env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package, a checkout beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

COGSITE_HOME = data_folder.prepare(env.str("COGSITE_HOME", "~/.cogsite"))
public = services.public_url(env.str("COGSITE_PUBLIC_URL", ""))
COGSITE_PUBLIC_URL = public.geturl()
COGSITE_WEIGHTS = env.str("COGSITE_WEIGHTS", "")
COGSITE_DEVICE = env.str("COGSITE_DEVICE", "auto")
# From one address, for each web process. A lecture hall of 500 makes 1,000 such requests.
COGSITE_ARRIVALS_PER_MINUTE = env.int("COGSITE_ARRIVALS_PER_MINUTE", 3000)
COGSITE_JOB_LEASE_SECONDS = env.float("COGSITE_JOB_LEASE_SECONDS", 20)
COGSITE_STALL_SECONDS = env.int("COGSITE_STALL_SECONDS", 30)

DEBUG = env.bool("COGSITE_DEBUG", False)
SECRET_KEY = env.str("COGSITE_SECRET_KEY", "") or data_folder.secret_key(COGSITE_HOME)

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if public.hostname:
    ALLOWED_HOSTS.append(f"[{public.hostname}]" if ":" in public.hostname else public.hostname)
    CSRF_TRUSTED_ORIGINS = [COGSITE_PUBLIC_URL]
if public.scheme == "https":
    # cogsite itself speaks only HTTP, so there is a proxy in front.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = public.netloc
    # These use no cookie, and monitors, scripts and simulated participants call them without the proxy.
    SECURE_REDIRECT_EXEMPT = ["^api/", "^health$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "cogsite.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "cogsite.jobs",
    "studies",
    "revision",
    "analysis",
    "cogsite.api",
    "cogsite",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "cogsite.server.middleware.serve_participants",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "cogsite.server.middleware.limit_request_size",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "cogsite.urls"
WSGI_APPLICATION = "cogsite.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES = {"default": services.database(env.str("DATABASE_URL", ""), COGSITE_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT, CELERY_BROKER_TRANSPORT_OPTIONS = services.broker(
    env.str("CELERY_BROKER_URL", ""), COGSITE_HOME
)
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# A worker waits for its broker however long that takes.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
# Together these stop a busy worker from holding a message that an idle one could take.
CELERY_TASK_ACKS_LATE = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

# No URL leads into this folder: views hand out its files after checking who asks.
MEDIA_ROOT = COGSITE_HOME / "files"
STORAGES = {
    "default": services.file_storage(env),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_NUMBER_FILES = 2000

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By account and address together, so that a stranger cannot lock a researcher out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "studies.participation.api.rate_limit.client_address"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

REST_FRAMEWORK = {
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "EXCEPTION_HANDLER": "cogsite.api.errors.handle",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "cogsite",
    "DESCRIPTION": "Projects, images, revision runs, studies, analyses and exports.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["cogsite.api.schema.add_refusals"],
}

LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"
FORMAT_MODULE_PATH = "cogsite.formats"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "cogsite.environment.logs.Formatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "cogsite": {"level": env.str("COGSITE_LOG_LEVEL", "INFO").upper()},
        "django": {"handlers": [], "level": "ERROR"},
    },
}
