import pytest
from django.urls import reverse

from papers.presentation import urls
from papers.urls import urlpatterns


@pytest.mark.parametrize(
    ("build_path", "url_name", "arguments"),
    [
        (urls.build_paper_path, "papers:paper-detail", [12345]),
        (urls.build_paper_text_path, "papers:paper-text", [12345]),
        (urls.build_author_path, "papers:author-detail", [12345]),
        (urls.build_venue_path, "papers:venue-detail", ["acl-findings"]),
        (urls.build_edition_path, "papers:venue-edition", ["acl-findings", 2020]),
    ],
)
def test_path_builder_matches_reverse(build_path, url_name, arguments):
    assert build_path(*arguments) == reverse(url_name, args=arguments)


def test_every_route_has_a_unique_name():
    names = [pattern.name for pattern in urlpatterns]
    assert all(names)
    assert len(set(names)) == len(names)
