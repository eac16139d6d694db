import pytest

from papers.bibliography.record import Contributor, Identifier, Name, Record
from papers.presentation.citation_styles import format_citation, format_short_citation

MOSS = Contributor(Name("Ada B.", "Moss"))
TOLK = Contributor(Name("Jean-Paul", "van der Tolk", "Jr."))
COUNCIL = Contributor(Name(literal="Tide and Reef Council"))

CONFERENCE = Record(
    title="Does Moss Scale?",
    authors=[MOSS, TOLK, COUNCIL],
    editors=[Name("Wen", "Tao")],
    kind="conference",
    year=2020,
    container="Proceedings of FERN",
    pages="12–19",
    publisher="Fen Press",
    identifiers=[Identifier("doi", "10.5555/moss")],
)
ARTICLE = Record(
    title="Tides",
    authors=[MOSS, Contributor(Name(family="Wulandri"))],
    kind="article",
    year=2019,
    container="Harbour Letters",
    volume="3",
    issue="2",
    pages="7",
    publisher="Fen Press",
)


@pytest.mark.parametrize(
    ("style", "conference", "article", "title_only"),
    [
        (
            "apa",
            "Moss, A. B., van der Tolk, J.-P., Jr., & Tide and Reef Council. (2020). Does Moss "
            "Scale? In W. Tao (Ed.), Proceedings of FERN (pp. 12–19). Fen Press. "
            "https://doi.org/10.5555/moss",
            "Moss, A. B., & Wulandri. (2019). Tides. Harbour Letters, 3(2), 7.",
            "Preface. (n.d.).",
        ),
        (
            "ieee",
            "A. B. Moss, J.-P. van der Tolk Jr., and Tide and Reef Council, “Does Moss Scale?” "
            "in Proceedings of FERN, 2020, pp. 12–19, doi: 10.5555/moss.",
            "A. B. Moss and Wulandri, “Tides,” Harbour Letters, vol. 3, no. 2, p. 7, 2019.",
            "“Preface.”",
        ),
        (
            "acm",
            "Ada B. Moss, Jean-Paul van der Tolk Jr., and Tide and Reef Council. 2020. Does Moss "
            "Scale? In Proceedings of FERN. Fen Press, 12–19. https://doi.org/10.5555/moss",
            "Ada B. Moss and Wulandri. 2019. Tides. Harbour Letters 3, 2 (2019), 7.",
            "[n.d.]. Preface.",
        ),
        (
            "chicago",
            "Moss, Ada B., Jean-Paul van der Tolk Jr., and Tide and Reef Council. 2020. “Does Moss "
            "Scale?” In Proceedings of FERN, edited by Wen Tao, 12–19. Fen Press. "
            "https://doi.org/10.5555/moss.",
            "Moss, Ada B., and Wulandri. 2019. “Tides.” Harbour Letters 3 (2): 7.",
            "“Preface.” n.d.",
        ),
    ],
)
def test_style_formats_conference_article_and_title_only_records(
    style, conference, article, title_only
):
    assert format_citation(CONFERENCE, style) == conference
    assert format_citation(ARTICLE, style) == article
    assert format_citation(Record(title="Preface"), style) == title_only


def test_long_author_list_is_truncated_per_style():
    record = Record(title="Tides", authors=[*[MOSS] * 24, COUNCIL], year=2019)
    assert format_citation(record, "apa").startswith("Moss, A. B., " * 19 + "… Tide and Reef")
    assert format_citation(record, "ieee").startswith("A. B. Moss et al., “Tides,”")
    assert format_citation(record, "chicago").startswith(
        "Moss, Ada B., " + "Ada B. Moss, " * 2 + "et"
    )
    assert format_citation(record, "acm").count("Moss") == 24


def test_name_in_caseless_script_is_not_abbreviated():
    record = Record(title="潮", authors=[Contributor(Name("小明", "王"))], year=2019)
    assert format_citation(record, "apa") == "王, 小明. (2019). 潮."


def test_short_citation_omits_missing_parts():
    assert (
        format_short_citation("Tides", [[1, "Ada Moss"]], 2019, "FERN")
        == "Ada Moss (2019). Tides. FERN."
    )
    assert format_short_citation("Why?", [], None, "") == "Why?"
