"""Saving in the editor after the session ended keeps the input."""

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client

from papers.models import Paper
from papers.services.papers import edit_paper
from tests.admin.client import PAPERS, AdminClient, Page, get_admin_path
from tests.admin.conftest import curator, staff  # noqa: F401
from tests.support.factories import add_paper

VALUES = {"abstract": "An hour's work", "authors-2-name": "Venn, Tia", "keywords": "kelp"}


def log_in(page, username="ada"):
    (form,) = page.tree.xpath("//form[@id='login-form']")
    data = dict(form.form_values()) | {"username": username, "password": "a password"}
    return Page(page.admin_client, page.admin_client.client.post(form.action, data, follow=True))


@pytest.fixture
def user(curator):  # noqa: F811
    user = AdminClient(Client(enforce_csrf_checks=True), curator.user)
    log_in(user.open("/admin/"))
    return user


@pytest.fixture
def paper(catalogue):
    return add_paper("Tides", ["Ada Moss"])


@pytest.mark.parametrize("cause", ["expired", "cookies cleared", "logged in again"])
def test_input_is_displayed_after_login_and_can_be_saved(user, paper, cause):
    form = user.open(get_admin_path(paper))
    Session.objects.all().delete()
    if cause == "cookies cleared":
        user.client.cookies.clear()
    if cause == "logged in again":
        log_in(user.open("/admin/"))
    page = form.press("Save", **VALUES)
    if cause != "logged in again":
        page = log_in(page)
    assert {name: page.get_value(name) for name in VALUES} == VALUES
    assert "Nothing was saved" in page.text
    assert Paper.objects.get().revision == paper.revision
    assert "Nothing was saved" not in page.press("Save").text
    paper.refresh_from_db()
    assert (paper.abstract, paper.byline[1][1]) == ("An hour's work", "Tia Venn")


def test_new_paper_survives_login(user):
    form = user.open(f"{PAPERS}add/")
    Session.objects.all().delete()
    log_in(form.press("Save", title="Kelp")).press("Save")
    assert Paper.objects.get().title == "Kelp"


def test_restored_input_merges_with_a_change_made_during_login(user, paper):
    form = user.open(get_admin_path(paper))
    Session.objects.all().delete()
    login_page = form.press("Save", **VALUES)
    edit_paper(paper.pk, {"keywords": ["reef"]})
    log_in(login_page).press("Save")
    assert Paper.objects.get().keywords == ["reef", "kelp"]


def test_another_user_does_not_get_the_input(user, paper):
    User.objects.create_superuser("ivo", password="a password")
    form = user.open(get_admin_path(paper))
    Session.objects.all().delete()
    assert log_in(form.press("Save", **VALUES), "ivo").get_value("abstract") == ""


def test_post_without_a_valid_editor_token_stores_nothing(user, paper):
    data = VALUES | {"editor_token": "1:invalid"}
    assert user.client.post(get_admin_path(paper), data).status_code == 403
    assert user.open(get_admin_path(paper)).get_value("abstract") == ""
