"""A form that is sent twice runs one operation, and both responses report its success."""

import threading
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import pytest
from django.db import connection
from django.test import Client

from papers.models import Batch, Paper
from papers.services.papers import delete_paper, edit_paper
from tests.admin.client import PAPERS, AdminClient, get_admin_path
from tests.admin.conftest import curator, staff  # noqa: F401
from tests.support.factories import add_paper

BIBTEX = "@article{a, title={Moss in winter}, author={Moss, Ada}, year=2020}"


@pytest.fixture
def user(curator):  # noqa: F811
    return curator


@pytest.fixture
def paper(catalogue):
    add_paper("Ferns", ["Ada Moss"])
    return add_paper("Tides", ["Ada Moss"])


def get_messages(page):
    return page.get_texts("//ul[@class='messagelist']/li")


def prepare_operation(name, user, paper):
    """Return the form's page, its button's label and the values to submit."""
    author = paper.authors.get()
    if name == "restore":
        delete_paper(paper.pk)
    if name == "undo":
        batch = edit_paper(paper.pk, {"volume": "2"}).batch
        return user.open(get_admin_path(batch, "undo")), "Undo", {}
    if name == "import":
        return user.open(f"{PAPERS}upload/").press("Preview", text=BIBTEX), "Import", {}
    url, label, values = {
        "add": (f"{PAPERS}add/", "Save", {"title": "Kelp"}),
        "edit": (get_admin_path(paper), "Save", {"volume": "7"}),
        "delete": (get_admin_path(paper, "delete"), "Delete", {}),
        "restore": (get_admin_path(paper, "history"), "Restore it", {}),
        "merge": (f"{get_admin_path(paper, 'merge')}?with={paper.pk - 1}", "Merge", {}),
        "split": (get_admin_path(author, "split"), "Split", {"papers": paper.pk}),
        "rename": (get_admin_path(author, "rename"), "Rename privately", {"family": "Venn"}),
        "hide": (PAPERS, "Go", {"action": "hide", "_selected_action": paper.pk}),
    }[name]
    return user.open(url), label, values


@pytest.mark.parametrize(
    "name",
    ["add", "edit", "delete", "restore", "merge", "split", "rename", "hide", "undo", "import"],
)
def test_duplicate_post_repeats_the_success_response(user, paper, name):
    page, label, values = prepare_operation(name, user, paper)
    batch_count = Batch.objects.count()
    first, second = page.press(label, **values), page.press(label, **values)
    assert Batch.objects.count() == batch_count + 1
    assert (second.url, get_messages(second)) == (first.url, get_messages(first))
    assert len(second.get_texts("//ul[@class='messagelist']/li[@class='success']/a")) == 1


def test_concurrent_posts_create_one_paper(user):
    page, barrier = user.open(f"{PAPERS}add/"), threading.Barrier(4)

    def submit_form(_):
        duplicate = copy(page)
        duplicate.admin_client = AdminClient(Client(), user.user)
        duplicate.admin_client.client.cookies.update(user.client.cookies)
        barrier.wait()
        try:
            return get_messages(duplicate.press("Save", title="Kelp"))
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(submit_form, range(4))) == [["Added the paper. Undo"]] * 4
    assert Paper.objects.count() == 1


def test_message_shows_once_when_the_first_redirect_was_not_followed(user):
    data = dict(user.open(f"{PAPERS}add/").tree.get_element_by_id("paper_form").form_values())
    for _ in range(2):
        response = user.client.post(f"{PAPERS}add/", data | {"title": "Kelp"})
    assert get_messages(user.open(response["Location"])) == ["Added the paper. Undo"]


def test_other_values_or_a_reloaded_page_start_a_new_operation(user):
    page = user.open(f"{PAPERS}add/")
    for title in ("Kelp", "Reef", "Kelp"):
        page.press("Save", title=title)
    assert Paper.objects.count() == 2
    user.open(f"{PAPERS}add/").press("Save", title="Kelp")
    assert Paper.objects.count() == 3


def test_action_runs_again_after_it_was_reversed(user, paper):
    page, label, values = prepare_operation("hide", user, paper)
    page.press(label, **values)
    edit_paper(paper.pk, {"hidden": False})
    page.press(label, **values)
    assert Paper.objects.get(pk=paper.pk).status == "hidden"


def test_rejected_form_can_be_sent_again(user, paper):
    identifiers = [{"scheme": "doi", "value": "10.5555/kelp"}]
    edit_paper(paper.pk, {"identifiers": identifiers})
    page, values = user.open(f"{PAPERS}add/"), {"title": "Kelp", "identifiers": "10.5555/kelp"}
    assert page.press("Save", **values).get_errors("identifiers")
    edit_paper(paper.pk, {"identifiers": []})
    assert get_messages(page.press("Save", **values)) == ["Added the paper. Undo"]
