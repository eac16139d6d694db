"""Django's settings, read from the environment. docs/settings.md describes the variables."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from catalogue import environment

# templates/, static/ and fixtures/ are inside the package in a wheel, and beside it in a checkout.
_package_directory = Path(__file__).resolve().parent
_is_installed = (_package_directory / "templates").is_dir()
BASE_DIR = _package_directory if _is_installed else _package_directory.parent

CATALOGUE_NAME = environment.get_string("CATALOGUE_NAME", "Paper Catalogue")
CATALOGUE_URL = environment.get_public_url()
CATALOGUE_EMAIL = environment.get_email()
CATALOGUE_DOI_RESOLVER = environment.get_doi_resolver()
CATALOGUE_API_RATE = environment.get_api_rate()  # (requests, seconds), or None for no limit.
CATALOGUE_PROXIES = environment.get_proxies(default="127.0.0.1,::1" if CATALOGUE_URL else "none")
SEARCH_URL = environment.get_search_url()
CATALOGUE_HOME = environment.get_data_directory(checkout=None if _is_installed else BASE_DIR)
SECRET_KEY = environment.get_secret_key(CATALOGUE_HOME)

DEBUG = False
TIME_ZONE = "UTC"
USE_I18N = False
# The paper editor has six inputs for each author, and a paper can have 3,000 authors.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 25_000

INSTALLED_APPS = [
    "catalogue",
    "papers",
    "papers.admin.apps.CurationAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "corsheaders",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "catalogue.middleware.proxy.TrustedProxyMiddleware",
    "catalogue.middleware.gzip.CompressionMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "catalogue.staticfiles.StaticFilesMiddleware",
    "catalogue.middleware.csp.content_security_policy",
    "papers.admin.middleware.limit_admin_query_string",
    "corsheaders.middleware.CorsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "papers.admin.unsaved_input.keep_unsaved_input",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "catalogue.middleware.database.DatabaseOutageMiddleware",
]
ROOT_URLCONF = "catalogue.urls"
WSGI_APPLICATION = "catalogue.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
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

# Database

_database: dict[str, Any]
if _postgresql := environment.get_postgresql_settings():
    _database = {**_postgresql, "OPTIONS": {"connect_timeout": 5, **_postgresql.get("OPTIONS", {})}}
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": environment.create_sqlite_file(CATALOGUE_HOME),
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": (
                "PRAGMA journal_mode=WAL;"
                "PRAGMA synchronous=FULL;"  # NORMAL can lose the last commits in a power cut.
                "PRAGMA cache_size=-8192;"  # KiB, for each connection.
                "PRAGMA journal_size_limit=67108864"  # Truncates the WAL after an import.
            ),
        },
    }
# Connections are persistent. The health check replaces one broken by a database restart.
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Files

STORAGES = {
    "default": environment.get_storage_settings(),
    "staticfiles": {"BACKEND": "catalogue.staticfiles.VersionedStorage"},
}
MEDIA_ROOT = CATALOGUE_HOME / "files"
STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600

# The public URL

_public_url = urlsplit(CATALOGUE_URL)
PUBLIC_SCHEME, PUBLIC_HOST = _public_url.scheme, _public_url.netloc
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if CATALOGUE_URL:
    ALLOWED_HOSTS.append(PUBLIC_HOST.removesuffix(f":{_public_url.port}"))
if PUBLIC_SCHEME == "https":
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # These checks require HSTS on every subdomain, which could break other sites on the domain.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# Authentication

LOGIN_URL = "admin:login"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
# Lock out a (username, IP address) pair, so that an attacker cannot lock out a curator.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_COOLOFF_MESSAGE = "Too many failed logins. Try again in 15 minutes."
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_SENSITIVE_PARAMETERS = ["username"]  # Users sometimes enter a password as the username.
AXES_CLIENT_IP_CALLABLE = "catalogue.middleware.proxy.get_client_address"

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["papers.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["papers.api.permissions.HasWriteTokenOrReadOnly"],
    "DEFAULT_THROTTLE_CLASSES": ["papers.api.throttling.AnonymousRateThrottle"],
    "DEFAULT_PARSER_CLASSES": ["papers.api.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["papers.api.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "papers.api.renderers.JSONOnlyNegotiation",
    "DEFAULT_FILTER_BACKENDS": ["papers.api.filters.DatabaseFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "papers.api.pagination.KeysetPagination",
    "DEFAULT_SCHEMA_CLASS": "papers.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "papers.api.exceptions.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Paper Catalogue API",
    "DESCRIPTION": (
        "Reading needs no token. Following `next` reaches every item of a list, and `changes/` "
        "lists what has changed. An unknown or invalid parameter gets a 400 that names it."
    ),
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SORT_OPERATIONS": "papers.api.schema.get_endpoint_sort_key",
    "SORT_OPERATION_PARAMETERS": False,
    "COMPONENT_NO_READ_ONLY_REQUIRED": True,
    "DISABLE_DOCSTRING_DESCRIPTIONS": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enum_id_removal"],
}
# Any origin may read. None may write, since Authorization is not an allowed header.
CORS_URLS_REGEX = r"^/(api/(v1|schema)|oai)(/|$)"
CORS_ALLOW_ALL_ORIGINS = True
CORS_ALLOW_METHODS = ["GET", "HEAD", "OPTIONS"]
CORS_ALLOW_HEADERS = ["accept", "content-type", "if-none-match"]
CORS_EXPOSE_HEADERS = ["ETag", "Retry-After"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # Every 404 is a warning.
        "opensearch": {"level": "ERROR"},  # Every failed attempt is a warning with a traceback.
    },
}
