import json
from collections import Counter

import pytest

from papers.bibliography.record import Identifier, Review
from tests.formats.samples import (
    make_flat_submission,
    make_note,
    make_paper_row,
    make_submission,
    read_items,
    read_problems,
    read_records,
    to_json_lines,
)
from tests.support.skip import get_shared_path

CHAIRS = ["FERN.cc/2021/Conference/Program_Chairs"]
REVIEW = {"review": "Sound.", "rating": "7: Good paper", "confidence": 4, "soundness": "3 good"}


def test_scattered_or_nested_notes_of_a_forum_yield_one_record(write_file):
    review = make_note(
        "r", "id0", "Official_Review", REVIEW, signatures=["FERN/Paper1/Reviewer_ab12"]
    )
    decision = make_note("d", "id0", "Decision", {"decision": "Accept (Oral)"})
    for notes in (
        [review, make_submission(1), make_submission(0), decision],
        [
            {
                **make_submission(0),
                "details": {"replies": [review, decision], "directReplies": [review]},
            }
        ],
    ):
        record = read_records(write_file({"notes": notes}))[0]
        assert (record.title, record.decision) == ("Moss 0", "Accept (Oral)")
        assert (record.venue.name, record.year, record.kind) == ("FERN", 2021, "conference")
        text = "Sound.\n\nSoundness: 3 good"
        assert record.reviews == [
            Review("r", "review", "", "Reviewer ab12", text, 7, "Good paper", 4),
            Review("d", "decision", text="Decision: Accept (Oral)"),
        ]


@pytest.mark.parametrize("notes_first", [True, False])
def test_submission_with_nested_notes_is_not_treated_as_an_envelope(write_file, notes_first):
    nested_notes = {"notes": [make_note("r", "id0", "Official_Review", REVIEW)]}
    [record] = read_items(
        write_file(
            nested_notes | make_submission() if notes_first else make_submission() | nested_notes
        )
    )
    assert (record.title, len(record.reviews)) == ("Moss 0", 1)


@pytest.mark.parametrize("readers", [CHAIRS, [], None, "not everyone"])
def test_private_notes_and_fields_are_omitted(write_file, readers):
    def make_private_field(value):
        return {"value": value, "readers": readers}

    content = {
        "title": "Open",
        "authors": make_private_field(["Secret Name"]),
        "pdf": make_private_field("/Secret.pdf"),
    }
    path = write_file(
        [
            make_note("a", "a", "Submission", content),
            make_note(
                "r1",
                "a",
                "Official_Review",
                {"review": "Sound.", "aside": make_private_field("Secret")},
            ),
            make_note("r2", "a", "Official_Review", {"review": "Secret"}, readers=readers),
            make_note("r3", "a", "Official_Review", {"review": "Secret"}, ddate=1),
            make_note("d", "a", "Decision", {"decision": "Secret"}, readers=readers),
            make_note("b", "b", "Submission", {"title": "Secret"}, readers=readers),
            make_note("r4", "b", "Official_Review", {"review": "On a Secret paper"}),
        ]
    )
    assert "Secret" not in repr(read_items(path))
    [record] = read_records(path)
    assert [review.text for review in record.reviews] == ["Sound."]
    assert [problem.skipped for problem in read_problems(path)] == [False, True]


def test_private_flat_submission_or_paper_row_is_rejected(write_file):
    for row in (make_flat_submission(), make_paper_row()):
        [problem] = read_items(write_file([{**row, "readers": CHAIRS}]))
        assert "not public" in problem.message


@pytest.mark.parametrize("authors", [["Anonymous"], "Anonymous", ["Anonymous Authors"], None])
def test_an_anonymous_submission_has_no_authors(write_file, authors):
    [record] = read_items(
        write_file(make_note("a", "a", "Blind_Submission", {"title": "T", "authors": authors}))
    )
    assert record.authors == []


def test_profile_ids_are_kept_and_email_addresses_are_dropped(write_file):
    content = {
        "title": "Moss",
        "authors": ["Ada Moss*", "Ivo Renn"],
        "authorids": ["~Ada_Moss1", "ivo@example.org"],
    }
    [record] = read_items(write_file(make_note("a", "a", "Submission", content)))
    assert [(str(author.name), author.ids) for author in record.authors] == [
        ("Ada Moss", {"openreview": "~Ada_Moss1"}),
        ("Ivo Renn", {}),
    ]
    assert "example.org" not in repr(record)


@pytest.mark.parametrize(
    ("group", "venue_label", "expected"),
    [
        ("ICLR.cc/2024/Conference", "ICLR 2024 poster", ("ICLR", 2024, "conference", "")),
        ("ICLR.cc/2024/Conference/Rejected_Submission", "", ("ICLR", 2024, "preprint", "Reject")),
        ("ICLR.cc/2024/Conference/Submission", "", ("ICLR", 2024, "preprint", "")),
        ("ICML.cc/2023/Workshop/MOSS", "", ("MOSS@ICML", 2023, "conference", "")),
        ("EMNLP/2023/Conference", "EMNLP 2023 Main", ("EMNLP", 2023, "conference", "")),
        ("TMLR", "Accepted by TMLR", ("TMLR", 2023, "article", "")),
        ("dblp.org/conf/ECAL/2011", "ECAL 2011", ("ECAL", 2011, "conference", "")),
    ],
)
def test_group_id_sets_venue_year_kind_and_decision(write_file, group, venue_label, expected):
    content = {"title": "Moss", "venueid": group, "venue": venue_label}
    [record] = read_items(
        write_file(make_note("a", "a", "Submission", content, pdate=1690000000000))
    )
    assert (record.venue.name, record.year, record.kind, record.decision) == expected


def test_reviews_without_submission_yield_a_supplement_for_their_forum(write_file):
    [record] = read_items(
        write_file(to_json_lines([make_note("r", "a", "Official_Review", REVIEW)]))
    )
    assert (record.supplement, record.title) == (True, "")
    assert record.identifiers == [Identifier("openreview", "a")]


def test_flat_score_lists_are_zipped_into_reviews(write_file):
    [record] = read_items(write_file({"u1cQYxRI1H": make_flat_submission()}))
    assert [(review.rating, review.confidence) for review in record.reviews] == [(7, 3), (4, 5)]


def count_review_kinds(records):
    return Counter(review.kind for record in records for review in record.reviews)


def test_real_v2_notes_have_expected_counts():
    paths = list(get_shared_path("data/openreview/v2-agents4science-2025").iterdir())
    records = [item for path in paths for item in read_items(path)]
    assert len(records) == 247
    assert count_review_kinds(records) == {
        "review": 812,
        "decision": 244 + 6,
        "comment": 492,
    }  # 6 desk rejections.
    assert sum(record.decision == "Accept" for record in records) == 48
    reviews = [review for record in records for review in record.reviews if review.kind == "review"]
    assert all(review.rating and review.confidence and review.text for review in reviews)
    notes = [item for path in paths for item in json.loads(path.read_bytes())]
    ids_with_authors = {item["id"] for item in notes if "authors" in item["content"]}
    assert {record.provider_id for record in records if record.authors} <= ids_with_authors


@pytest.mark.slow
def test_real_v1_notes_have_expected_counts():
    records = read_items(get_shared_path("data/openreview/v1-nips2018-workshop-2forums.json"))
    assert count_review_kinds(records) == {"review": 4, "decision": 2, "comment": 22}
    assert (records[0].title, records[0].venue.name) == ("Targeted Dropout", "CDNNRIA@NIPS")
    records = read_items(get_shared_path("data/openreview/v1-iclr2019-review-contents.jsonl.gz"))
    assert (len(records), count_review_kinds(records)) == (1565, {"review": 4764})


def test_pasted_latex_is_decoded_and_plain_text_is_kept(write_file):
    content = {
        "title": r"\textbf{Moss} in Yor\`ub\'a",
        "authors": [r"Jos\'{e} Moss", "and Ivo Renn"],
        "abstract": r"Sets {a, b} -- of $\textbf{x}$ in C:\temp",
    }
    [record] = read_records(
        write_file(to_json_lines([make_note("id0", "id0", "Submission", content)]))
    )
    assert (record.title, record.abstract) == ("Moss in Yorùbá", content["abstract"])
    assert [str(author.name) for author in record.authors] == ["José Moss", "Ivo Renn"]
