import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, Permission
from django.core.management import call_command

from papers.models import Change, ImportProblem, Paper, Suggestion, Token
from papers.permissions import GROUP_NAME
from tests.admin.client import PAPERS, get_admin_path
from tests.admin.pages import create_page_urls

TOKENS = "/admin/papers/token/"


def iter_admin_urls():
    """Yield every named URL of the admins of `papers`, including Django's own routes."""
    for model, model_admin in admin.site._registry.items():
        if model._meta.app_label == "papers":
            row = model._default_manager.order_by("pk").first()
            for pattern in model_admin.get_urls():
                route = re.sub(r"<.*?>", str(row.pk), str(pattern.pattern))
                if pattern.name:
                    yield f"/admin/papers/{model._meta.model_name}/{route}"


def create_staff_with(staff, *codenames):
    admin_client = staff("eve", group=None)
    permissions = Permission.objects.filter(codename__in=codenames)
    admin_client.user.user_permissions.set(permissions)
    return admin_client


@pytest.fixture
def page_urls(catalogue):
    Token.objects.issue("harvester")
    return create_page_urls()


def test_visitors_and_staff_without_permissions_are_denied_every_url(staff, client, page_urls):
    no_permissions = create_staff_with(staff)
    urls = list(iter_admin_urls())
    assert set(urls) >= {f"{PAPERS}confirm/", page_urls["upload"]}
    for url in urls:
        assert client.get(url)["Location"].startswith("/admin/login/")
        assert (url, no_permissions.client.get(url).status_code) == (url, 403)
        assert (url, no_permissions.client.post(url).status_code) == (url, 403)
    assert "moss" not in no_permissions.open("/admin/").text


def test_curator_can_open_every_page_except_users_and_tokens(curator, page_urls):
    for url in page_urls.values():
        assert (url, curator.client.get(url).status_code) == (url, 200)
    for url in ("/admin/auth/user/", "/admin/auth/group/", "/admin/auth/user/add/", TOKENS):
        assert curator.client.get(url).status_code == 403


def test_view_permissions_allow_no_write(staff, page_urls):
    views = Permission.objects.filter(codename__startswith="view_")
    viewer = create_staff_with(staff, *views.values_list("codename", flat=True))
    paper, pair = Paper.objects.first(), Suggestion.objects.first()
    assert not viewer.open(get_admin_path(paper)).get_texts("//button[@name='_continue']")
    before = Change.objects.count()

    read_only_suffixes = ("history/", "sources/", "suggest/", "download/")
    lists = {url for url in iter_admin_urls() if url.count("/") == 4} - {
        page_urls["paper queue"][:-11]
    }
    for url in (
        {*iter_admin_urls(), *page_urls.values()} - lists - {"/admin/", page_urls["paper search"]}
    ):
        if not url.endswith(read_only_suffixes) and not re.search(r"batch/\d+/change", url):
            assert (url, viewer.client.post(url, {"find": 1}).status_code) == (url, 403)
    assert viewer.client.post(get_admin_path(paper, "history")).status_code == 403
    for action in ("fill", "hide", "hide_text", "retract", "delete", "delete_selected"):
        data = {"action": action, "_selected_action": paper.pk, "confirmed": 1, "post": "yes"}
        viewer.client.post(PAPERS, data | {"year": 1999})
    viewer.client.post(page_urls["paper queue"], {"verdict": f"different {pair.pk}"})
    problem = ImportProblem.objects.first()
    data = {"action": "dismiss", "_selected_action": problem.pk}
    viewer.client.post(page_urls["importproblem list"], data)
    assert not ImportProblem.objects.filter(dismissed=True)
    assert Change.objects.count() == before
    assert not Suggestion.objects.exclude(verdict="")


REQUIRED_PERMISSIONS = [
    ("delete_paper", "paper comparison", {"verdict": "merge"}),
    ("delete_author", "author comparison", {"verdict": "merge"}),
    ("change_venue", "venue comparison", {"verdict": "merge"}),
    ("change_suggestion", "paper comparison", {"verdict": "different"}),
    ("change_paper", "upload", {}),
    ("add_paper", "lookup", {}),
    ("change_paper", "rename", {}),
    ("add_author", "split", {}),
    ("change_batch", "undo", {}),
    ("delete_author", "author queue", {"ticked": "merge", "pairs": "1 2"}),
    ("change_paper", "paper queue", {"ticked": "link", "pairs": "1 2"}),
]


def test_operation_is_denied_without_each_required_permission(staff, page_urls):
    admin_client, curators = create_staff_with(staff), Group.objects.get().permissions
    for codename, view_name, data in REQUIRED_PERMISSIONS:
        admin_client.user.user_permissions.set(curators.exclude(codename=codename))
        assert (view_name, admin_client.client.post(page_urls[view_name], data).status_code) == (
            view_name,
            403,
        )


def test_migrate_restores_group_permissions_and_keeps_additions(catalogue):
    group = Group.objects.get(name=GROUP_NAME)
    expected = set(group.permissions.all())
    extra = Permission.objects.get(codename="view_user")
    group.permissions.set([extra])
    call_command("migrate", verbosity=0)
    assert set(group.permissions.all()) == expected | {extra}


def test_superuser_lists_and_revokes_tokens(staff, client):
    token, secret = Token.objects.issue("harvester")
    root = staff("root", is_superuser=True)
    page = root.run_action(TOKENS, "Revoke", [token])
    assert "harvester" in page.text
    assert token.digest not in root.client.get(get_admin_path(token)).text
    response = client.get("/api/v1/papers/", headers={"Authorization": f"Token {secret}"})
    assert response.status_code == 401


def test_delete_selected_action_is_disabled(staff, page_urls):
    root = staff("root", is_superuser=True)
    for model_name in ("paper", "author", "venue", "chunk", "review", "batch"):
        assert "delete_selected" not in root.client.get(page_urls[f"{model_name} list"]).text


def test_controls_are_hidden_without_their_permissions(staff, curator, page_urls):
    codenames = ("view_suggestion", "change_suggestion", "view_paper", "view_author")
    admin_client, controls_xpath = (
        create_staff_with(staff, *codenames),
        "//main//button | //main//a",
    )
    for view_name, labels in {
        "paper queue": {"Compare", "Link as versions", "Link each as versions"},
        "author queue": {"Compare", "Merge each pair"},
        "author change": {"Split", "Rename privately"},
    }.items():
        if view_name == "author change":
            admin_client.user.user_permissions.add(Permission.objects.get(codename="change_author"))
        assert labels <= set(curator.open(page_urls[view_name]).get_texts(controls_xpath))
        assert labels.isdisjoint(admin_client.open(page_urls[view_name]).get_texts(controls_xpath))
