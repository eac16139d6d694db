from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from catalogue.views import health
from papers.api.views.root import SchemaView, handle_unknown_path, render_docs

urlpatterns = [
    path("api/v1/", include("papers.api.urls")),
    path("", include("papers.urls")),
    re_path(r"^api/v1(?:/|\Z)", handle_unknown_path),
    path("api/schema/", SchemaView.as_view(), name="api-schema"),
    path("api/docs/", render_docs, name="api-docs"),
    path("api/", RedirectView.as_view(pattern_name="api-docs")),
    path("healthz", health, name="health"),
    path("", include("papers.oai.urls")),
    path("admin/", admin.site.urls),
]

handler400 = "papers.views.errors.bad_request"
handler403 = "papers.views.errors.forbidden"
handler404 = "papers.views.errors.not_found"
handler500 = "papers.views.errors.server_error"
