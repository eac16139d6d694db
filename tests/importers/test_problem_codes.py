"""Import problems are identified by code and value, including those that older releases stored."""

import ast
import pickle
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from msgspec.structs import replace

import papers
from papers.bibliography.problems import CodedMessage, get_code_and_value, replace_text
from papers.bibliography.record import Problem
from papers.importers.problems import set_dismissed
from papers.models import ImportProblem
from papers.templatetags.import_messages import ADVICE_BY_CODE, format_for_admin
from tests.ops.test_backup import run_command
from tests.support.factories import import_papers, load_records

migration = import_module("papers.migrations.0003_problem_codes_and_form_submission")

FILES = Path(__file__).parent / "problem_files"


def test_code_and_value_survive_exceptions_pickling_and_rewording():
    message = CodedMessage("too_long", "{} {} is over {limit}", "title", "{x}", limit=5)
    assert message == "title {x} is over 5"
    copies = str(ValueError(message)), pickle.loads(pickle.dumps(message))
    for copy in (*copies, replace_text(message, "{other}")):
        assert get_code_and_value(copy) == ("too_long", "title | {x}")


def test_dismissed_problem_is_listed_again_only_if_code_or_value_differs(catalogue):
    problem = Problem("line 1", CodedMessage("invalid_year", "bad year {}", 0))
    load_records(problem)
    set_dismissed(ImportProblem.objects.all(), True)
    for code, year, open_count in [("invalid_year", 0, 0), ("invalid_year", -1, 1), ("new", 0, 2)]:
        load_records(replace(problem, message=CodedMessage(code, "reworded: {}", year)))
        assert ImportProblem.objects.open().count() == open_count


def test_admin_advice_replaces_last_clause_by_code():
    message = "has no title among 'a; b'; any advice"
    problem = ImportProblem(code="missing_title_column", message=message)
    assert format_for_admin(problem) == f"has no title among 'a; b'; {ADVICE_BY_CODE[problem.code]}"
    assert format_for_admin(ImportProblem(message=message)) == message


def test_every_released_or_advised_code_is_still_in_the_source():
    paths = [
        path
        for package in ("bibliography", "formats", "importers")
        for path in Path(papers.__file__).with_name(package).rglob("*.py")
    ]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text())))
    constants = {node.value for node in nodes if isinstance(node, ast.Constant)}
    assert {*dict(migration.compile_patterns()), *ADVICE_BY_CODE} - constants == set()


def test_migration_assigns_code_and_value_to_stored_messages(catalogue):
    expected = {
        "it has no title": ("missing_title", ""),
        "passed over: is empty": ("empty_file", ""),
        "item 3 holds a number with too many digits; nothing after it was read": (
            "number_too_long",
            "",
        ),
        "a curator's abstract stays; the source says “a\nb”": ("curated_value", "abstract | a\nb"),
        "permission denied": ("other", "permission denied"),
    }
    load_records(*(Problem("line 1", message) for message in expected))
    migration.add_problem_codes(apps, None)
    assert {row.message: (row.code, row.value) for row in ImportProblem.objects.all()} == expected


@pytest.mark.slow
@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_problems_stored_by_a_release_are_not_listed_again(catalogue, monkeypatch, version):
    """That release imported `input` from within FILES. In 0.2.0, every problem was dismissed."""
    monkeypatch.chdir(FILES)
    run_command("restore", f"{version}.zip")
    stored_ids = set(ImportProblem.objects.values_list("id", flat=True))
    open_ids = set(ImportProblem.objects.open().values_list("id", flat=True))
    assert len(stored_ids) > 30
    assert open_ids == (stored_ids if version == "0.1.0" else set())

    assert import_papers("input")["created"] == 0
    repeated = ImportProblem.objects.exclude(id__in=stored_ids)
    assert len(repeated) > 25
    assert [problem.message for problem in repeated if problem.repeats_id not in stored_ids] == []
    assert set(ImportProblem.objects.open().values_list("id", flat=True)) == open_ids
