from django.urls import path
from rest_framework.routers import Route, SimpleRouter

from papers.api.views.authors import AuthorViewSet
from papers.api.views.changes import ChangeViewSet
from papers.api.views.chunks import ChunkViewSet
from papers.api.views.papers import PaperViewSet
from papers.api.views.root import IndexViewSet
from papers.api.views.venues import VenueViewSet


class Router(SimpleRouter):
    # The detail route comes last: a paper's key can contain slashes, so it would match `1/merge`.
    routes = sorted(SimpleRouter.routes, key=lambda route: route.detail and type(route) is Route)


router = Router(use_regex_path=False)
router.register("papers", PaperViewSet, "api-paper")
router.register("chunks", ChunkViewSet, "api-chunk")
router.register("changes", ChangeViewSet, "api-change")
router.register("authors", AuthorViewSet, "api-author")
router.register("venues", VenueViewSet, "api-venue")

urlpatterns = [*router.urls, path("", IndexViewSet.as_view({"get": "get_index"}), name="api-index")]
