import pytest

from papers.bibliography.record import Contributor, Identifier, Link, Name, VenueRecord
from tests.api.client import ApiClient
from tests.support.factories import add_paper

ORCID = "0000-0002-1825-0097"
TEXT = [
    "Tides rise twice a day.",
    "We read each table from its margins inwards.",
    "Barnacles mark the high water line.",
    "The parser is evaluated on harbour almanacs.",
]


@pytest.fixture
def api(catalogue, settings):
    settings.CATALOGUE_API_RATE = None
    return ApiClient()


@pytest.fixture
def writer(catalogue):
    return ApiClient.create_writer()


@pytest.fixture
def tides(catalogue):
    """A paper with a value in nearly every field."""
    ada = Contributor(Name("Ada", "Van Moss"), "Fern Institute", {"orcid": ORCID, "acl": "ada-x1"})
    return add_paper(
        "Parsing Tide Tables",
        [ada, "Ivo Renn"],
        abstract="We parse tide tables.",
        year=2021,
        month=6,
        venue=VenueRecord("FERN", "Forum on Estuaries", kind="conference"),
        container="Proceedings of FERN 2021",
        pages="12-19",
        editors=[Name("Tia", "Venn")],
        keywords=["tides", "parsing"],
        links=[Link("pdf", "https://example.org/tides.pdf")],
        identifiers=[Identifier("doi", "10.5555/fern/7"), Identifier("arxiv", "2104.01234")],
        citation_count=3,
        text=TEXT,
        extra={"note": "a private note"},
    )
