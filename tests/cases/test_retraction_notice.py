"""A retraction notice is public only while its paper is retracted."""

import pytest

from papers.models import Paper
from tests.admin.conftest import curator, staff  # noqa: F401
from tests.support.factories import add_paper

NOTICE = "The moss was plastic."


def test_notice_without_retracted_is_rejected(curator):  # noqa: F811
    page = curator.edit(add_paper("Tides"), retraction_notice=NOTICE)
    assert "Tick Retracted" in page.get_errors("retraction_notice")
    assert Paper.objects.get().retraction_notice == ""
    page.press("Save", retracted="on")
    assert Paper.objects.get().retraction_notice == NOTICE
    curator.edit(Paper.objects.get(), retracted=None)
    assert Paper.objects.get().retraction_notice == ""


@pytest.mark.parametrize("retracted", [False, True])
def test_stored_notice_is_public_only_when_retracted(catalogue, client, retracted):
    paper = add_paper("Tides")
    Paper.objects.update(retraction_notice=NOTICE, retracted=retracted)
    for url in (
        f"/api/v1/papers/{paper.pk}/",
        "/api/v1/papers/?fields=retraction_notice",
        f"/papers/{paper.pk}/",
        "/papers/export.csv",
    ):
        response = client.get(url)
        assert response.status_code == 200
        assert (NOTICE.encode() in response.getvalue()) == retracted, url
