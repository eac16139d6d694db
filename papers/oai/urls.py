from django.urls import path

from papers.oai.views import oai

# Harvesters often omit the trailing slash, and a redirect would drop the body of a POST.
urlpatterns = [path("oai/", oai, name="oai"), path("oai", oai, name="oai-without-slash")]
