"""Measures the SQL queries and widget options of admin pages."""

import json

from django.contrib.auth.models import User
from django.db import connection, reset_queries
from django.db.models import Count
from django.test import Client
from django.test.utils import CaptureQueriesContext

from papers.models import Author, Batch, Paper, Venue
from papers.permissions import sync_curators_group
from papers.services.papers import edit_papers
from tests.admin.client import AdminClient, get_admin_path
from tests.admin.pages import create_conflicting_batches, create_page_urls, get_page_urls


def measure_pages(admin_client, page_urls):
    """Return each page's query count, and the highest option count among its widgets."""
    costs = {}
    for name, url in page_urls.items():
        reset_queries()
        with CaptureQueriesContext(connection) as captured:
            page = admin_client.open(url)
        widgets = page.tree.xpath("//select | //datalist")
        options = max((len(widget.xpath(".//option")) for widget in widgets), default=0)
        costs[name] = {"queries": len(captured), "options": options}
    return costs


def print_corpus_costs():
    """Run in the corpus's shell: print the costs for new small entities and for the largest."""
    user = User.objects.create_user("ada", is_staff=True)
    user.groups.add(sync_curators_group())
    admin_client = AdminClient(Client(SERVER_NAME="localhost"), user)
    admin_client.client.force_login(user)
    import_batch = Batch.objects.earliest("pk")
    ids = list(Paper.objects.order_by("pk").values_list("pk", flat=True))
    edit = edit_papers(ids[::20], {"year": 1901}).batch
    edit_papers(ids[::20], {"year": 1902})
    small = create_page_urls() | create_conflicting_batches(40)

    papers = Paper.objects.annotate(size=Count("authors")).order_by("-size")[:2]
    authors, venues = (model.objects.order_by("-paper_count")[:2] for model in (Author, Venue))
    large = get_page_urls(papers, authors, venues, import_batch, edit)
    large["undo of edited import"] = get_admin_path(import_batch, "undo")
    print(json.dumps([measure_pages(admin_client, small), measure_pages(admin_client, large)]))
