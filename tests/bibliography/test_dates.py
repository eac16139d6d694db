from datetime import datetime

import pytest

from papers.bibliography.dates import describe_date_problem, parse_date


@pytest.mark.parametrize(
    "value",
    [
        *("2020-03-14", "2020/3/14/", "20200314", "2020-03-14T10:00:00Z", "2020年3月14日"),
        *("14 March 2020", "Mar. 14th, 2020", "14. März 2020", "Sat, 14 Mar 2020 19:18:42 GMT"),
        *("14/03/2020", "3/14/2020", "14.3.2020", "14-18 Mar. 2020", datetime(2020, 3, 14, 9)),
    ],
)
def test_parse_date_reads_each_spelling_of_a_full_date(value):
    assert (parse_date(value), describe_date_problem(value)) == ((2020, 3, 14), "")


@pytest.mark.parametrize(
    "value", [2020, 2020.0, "2,020", "2020///", "Spring 2020", "2020-21", "2020a"]
)
def test_parse_date_reads_each_spelling_of_a_year(value):
    assert (parse_date(value), describe_date_problem(value)) == ((2020, None, None), "")


@pytest.mark.parametrize(
    ("value", "parts", "cause"),
    [
        ("01/02/2024", (2024, None, None), "day or the month first"),
        ("2023-02-29", (2023, 2, None), "not in the calendar"),
        ("3/14/20", (None, None, None), "no four-digit year"),
    ],
)
def test_ambiguous_or_invalid_date_part_is_omitted_and_reported(value, parts, cause):
    assert parse_date(value) == parts
    assert cause in describe_date_problem(value)


@pytest.mark.parametrize("value", [None, "", "n.d.", "in press", float("nan")])
def test_missing_date_is_not_reported(value):
    assert (parse_date(value), describe_date_problem(value)) == ((None, None, None), "")
