import pytest

from papers.bibliography.record import ChunkRecord
from papers.models import Chunk, Paper
from papers.presentation.passage_links import build_passage_url
from papers.services.papers import edit_paper
from tests.support.factories import add_paper, import_papers
from tests.support.skip import get_shared_path

FIRST = "Spores settle on the mortar between the stones, where it stays damp."
SECOND = "The tide sets the lower edge of every patch that we measured in Brühl’s harbour."
THIRD = "Nothing grows below it."


def replace_chunks(paper, *texts):
    Chunk.objects.filter(paper=paper).delete()
    start = 0
    for index, text in enumerate(texts):
        end = start + len(text)
        Chunk.objects.create(paper=paper, index=index, text=text, start_char=start, end_char=end)
        start = end + 1


def get_permalinks(page):
    return page.find_all("//a[@class='permalink']/@href")


def visit_reader(visit, *chunks, **fields):
    return visit(f"/papers/{add_paper('Moss', chunks=list(chunks), **fields).pk}/text/")


def test_chunks_are_joined_into_paragraphs_under_section_headings(visit):
    page = visit_reader(
        visit,
        ChunkRecord(0, "One.", 0, 4, "Data ::: Walls"),
        ChunkRecord(1, "Two.\n\nThree.", 5, 17, "Data ::: Walls"),
        ChunkRecord(2, "Four.", 19, 24, "Data ::: Walls"),
        ChunkRecord(3, "Five BIBREF1 , BIBREF2 .", 26, 50, "Data ::: Roofs"),
        abstract="In short.",
    )
    blocks = [(node.tag, node.text_content()) for node in page.find_all("//*[@class='text']/*")]
    assert blocks == [
        *[("h2", "Abstract"), ("p", "In short."), ("h2", "Data"), ("h3", "Walls")],
        *[("p", "One. Two."), ("p", "Three."), ("p", "Four."), ("h3", "Roofs")],
        ("p", "Five [ref]."),
    ]
    assert page.get_texts(f"//*[@id='{page.get_link_url('Roofs')[1:]}']") == ["Roofs"]


def test_excerpts_gaps_and_inline_headings_are_marked(visit):
    page = visit_reader(
        visit,
        ChunkRecord(
            25, "It ends.\nData ::: The AIM set\nWe also invest...", 14306, 14941, excerpt=True
        ),
        ChunkRecord(26, "Next.", 14941, 14946),
        ChunkRecord(30, "Later.", 16000, 16006),
    )
    gap = "The catalogue does not hold this part of the text"
    assert page.get_texts("//*[@class='text']/*") == [
        *[gap, "It ends.", "The AIM set", "We also invest... [excerpt ends]", "Next."],
        *[gap, "Later."],
    ]
    assert page.get_texts("//h3") == ["The AIM set"]


def test_overlapping_chunks_are_deduplicated_and_keep_permalinks(visit):
    page = visit_reader(
        visit, ChunkRecord(0, "One two three.", 0, 14), ChunkRecord(1, "three. Four.", 8, 20)
    )
    assert page.get_texts_by_class("text") == ["One two three. Four."]
    assert " ".join(visit(get_permalinks(page)[1]).get_texts_by_class("linked")) == "three. Four."


def test_permalink_marks_same_text_after_rechunking(visit):
    paper = add_paper("Moss", text=[FIRST, SECOND, THIRD])
    link = get_permalinks(visit(f"/papers/{paper.pk}/text/"))[1]
    replace_chunks(paper, "A new opening.", f"{FIRST} {SECOND[:23]}", f"{SECOND[24:]} {THIRD}")
    page = visit(link)
    assert " ".join(page.get_texts_by_class("linked")) == SECOND
    assert page.get_texts("//*[@id='passage']") == [SECOND[:23]]
    assert page.get_texts("//*[@id='quotation']") == [f"“{SECOND}” — Moss. http://testserver{link}"]


def test_permalink_reports_changed_or_missing_passage(visit):
    paper = add_paper("Moss", text=[FIRST, SECOND])
    link = get_permalinks(visit(f"/papers/{paper.pk}/text/"))[1]
    replace_chunks(paper, FIRST, SECOND.replace("measured", "never measured"))
    changed = visit(link)
    assert "The linked passage has changed" in changed.text
    assert changed.get_texts_by_class("linked") == ["The tide sets the lower edge of every patch"]
    assert changed.find_all("//*[@id='quotation']") == []
    replace_chunks(paper, FIRST, THIRD)
    missing = visit(link)
    assert missing.get_texts("//*[@id='passage']")[0].startswith(
        "The linked passage is gone. It began"
    )
    assert missing.get_texts_by_class("linked") == []
    assert "link is incomplete" in visit(link[:-20]).text
    edit_paper(paper.pk, {"text_hidden": True})
    assert "The linked passage is gone" in visit(link, 404).text


@pytest.mark.parametrize(
    "texts",
    [
        [f"{FIRST} Then north.", f"{FIRST} Then south."],
        ["Same words.", "Other.", "Same words."],
        ["苔藓生长在港口的墙上。", "潮水决定了它的下缘。", "काई दीवारों पर उगती है।"],
        ["Moss", "* * *", f"{'. ' * 80}Contents follow."],
    ],
)
def test_each_permalink_marks_its_own_passage(visit, texts):
    paper = add_paper("Moss", text=texts)
    for index, link in enumerate(get_permalinks(visit(f"/papers/{paper.pk}/text/"))):
        page = visit(link)
        assert page.get_texts_by_class("linked") == [texts[index]]
        assert (
            len(page.find_all("//*[@id='passage']/preceding::a[@class='permalink']")) == index + 1
        )


def test_reader_search_matches_only_current_paper(visit, moss_paper):
    add_paper("Another", text=["The tide elsewhere."])
    page = visit(f"/papers/{moss_paper.pk}/text/?q=tides")
    assert page.get_texts_by_class("snippet") == ["The tide sets the lower edge."]
    assert page.get_texts("//*[@class='text']//mark") == ["tide"]
    assert "No matching passages" in visit(f"/papers/{moss_paper.pk}/text/?q=granite").text


@pytest.mark.slow
def test_permalinks_of_sample_excerpts_resolve_after_full_text_import(visit):
    sample = get_shared_path("samples/chunks.jsonl")
    import_papers(sample)
    links = [build_passage_url(c.paper_id, c.text, c.start_char) for c in Chunk.objects.all()]
    assert len(links) == 100
    import_papers(get_shared_path("data/qasper/qasper-test-first70.json"))
    assert not Paper.objects.filter(chunks__excerpt=True)
    for link in links:
        assert visit(link).find_all("//*[@id='quotation']"), link
