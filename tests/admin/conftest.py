import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from papers.permissions import GROUP_NAME
from tests.admin.client import AdminClient


@pytest.fixture(autouse=True)
def disable_doi_resolver(settings):
    settings.CATALOGUE_DOI_RESOLVER = "off"


@pytest.fixture
def staff(catalogue):
    """A function that creates and logs in a staff user, by default in the Curators group."""

    def log_in(name, group=GROUP_NAME, **fields):
        user = User.objects.create_user(name, password="a password", is_staff=True, **fields)
        user.groups.set(Group.objects.filter(name=group))
        client = Client()
        client.force_login(user)
        return AdminClient(client, user)

    return log_in


@pytest.fixture
def curator(staff):
    return staff("ada")
