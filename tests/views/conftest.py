from functools import partial

import pytest

from papers.bibliography.record import Identifier
from tests.support.factories import add_paper
from tests.views.client import Page


@pytest.fixture
def visit(catalogue, client):
    return partial(Page, client)


@pytest.fixture
def moss_paper(catalogue):
    return add_paper(
        "Does Moss Scale in $O(n^2)$?",
        ["Ada Moss", "Katrin Brühl"],
        venue="FERN",
        kind="conference",
        container="Proceedings of FERN",
        year=2019,
        pages="12-19",
        abstract="Moss covers harbour walls slowly.",
        keywords=["growth"],
        identifiers=[Identifier("doi", "10.5555/moss"), Identifier("arxiv", "1901.00001")],
        text=["Spores settle on the mortar first.", "The tide sets the lower edge."],
    )
