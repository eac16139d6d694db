"""Distinct reviews stay distinct, however equal their content."""

import json

import pytest

from papers.models import Change, Paper, Review
from papers.services.merge import merge_papers
from tests.formats.samples import make_flat_submission, make_paper_row
from tests.support.factories import import_papers
from tests.support.skip import get_shared_path

pytestmark = pytest.mark.django_db


@pytest.fixture
def import_rows(tmp_path):
    def run_import(*rows):
        path = tmp_path / "rows.json"
        path.write_text(json.dumps(rows))
        return import_papers(path)

    return run_import


def build_summary(ratings, number=0):
    return make_flat_submission(number) | {"ratings": ratings, "confidences": [4] * len(ratings)}


def get_ratings():
    return sorted(Paper.objects.get().reviews.values_list("rating", flat=True))


def test_equal_ratings_are_all_kept_and_follow_updates(import_rows):
    for ratings in ([8, 8, 10], [8, 8, 8], [6, 8]):
        import_rows(build_summary(ratings))
        assert get_ratings() == ratings


def test_reimport_restores_collapsed_reviews_and_then_changes_nothing(import_rows):
    import_rows(build_summary([8, 8, 10]))
    Review.objects.filter(position=0).delete()  # The rows that version 0.2.0 stored.
    assert import_rows(build_summary([8, 8, 10]))["updated"] == 1
    assert get_ratings() == [8, 8, 10]
    change_count = Change.objects.count()
    assert import_rows(build_summary([8, 8, 10]))["unchanged"] == 1
    assert Change.objects.count() == change_count


def test_different_reviews_with_one_id_are_kept(import_rows):
    reviews = [{"id": "r", "review": text} for text in ("Sound.", "Unsound.")]
    import_rows(make_paper_row(review={"reviews": reviews}))
    assert [review.text for review in Review.objects.all()] == ["Sound.", "Unsound."]


def test_merge_keeps_equal_ratings_of_two_submissions(import_rows):
    import_rows(build_summary([6, 8]), build_summary([6, 8], number=1))
    merge_papers(*Paper.objects.order_by("pk").values_list("pk", flat=True))
    assert get_ratings() == [6, 6, 8, 8]
    import_rows(build_summary([6, 6, 8]), build_summary([6, 8], number=1))
    assert get_ratings() == [6, 6, 6, 8, 8]


@pytest.mark.slow
def test_iclr_2018_has_every_review():
    for _ in range(2):
        import_papers(get_shared_path("data/openreview/flattened/iclr2018.json"))
        assert Review.objects.count() == 2949
