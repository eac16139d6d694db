import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from papers.bibliography.fulltext.chunking import MAX_CHUNK_LENGTH, join_sections, split_into_chunks
from papers.bibliography.fulltext.extraction import extract_chunks, extract_sections
from papers.formats.base import UnreadableFile
from papers.formats.pdf import extract_pdf_pages
from tests.formats.samples import PROSE, make_pdf, read_items, read_records
from tests.support.skip import get_shared_path


def join_chunks(chunks):
    return " ".join(chunk.text for chunk in chunks)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("the ﬁrst\x0f eﬀort\0 of\nmany", "the first effort of many"),
        ("a clas-\nsifier", "a classifier"),
        ("a clas\ufffesifier, a clas\x02sifier", "a classifier, a classifier"),
        ("post-\nediting and post-editing", "post-editing and post-editing"),
        ("non-\nEnglish text", "non-English text"),
        ("moss is rule-\nbased, based on a rule", "moss is rule-based, based on a rule"),
        ("Fr´ed´eric Br¨uhl", "Frédéric Brühl"),
        ("One.\n\nTwo.", "One.\n\nTwo."),
    ],
)
def test_raw_text_is_cleaned(raw, expected):
    assert join_chunks(extract_chunks(raw)) == expected


def test_sections_follow_the_outline_and_not_lists_or_footnotes():
    lines = [
        "A Title", "Abstract", "1 Introduction", "1 Harbour Polytechnic", "2 The Wall", "2.1 Stone",
        "1. Draw a sample", "2. Weigh it", "2.2 Mortar", "12 Patches Seen", "3 RESULTS",
        "REFERENCES",
    ]  # fmt: skip
    chunks = extract_chunks("".join(f"{line}\nSome words.\n" for line in lines))
    assert [chunk.section for chunk in chunks] == [
        "", "Abstract", "Introduction", "The Wall", "The Wall ::: Stone", "The Wall ::: Mortar",
        "Results", "References",
    ]  # fmt: skip
    assert "1 Harbour Polytechnic" in chunks[2].text


def test_markdown_headings_become_sections():
    chunks = extract_chunks("# Title\n\n## Data\n\nOne.\n\n### Walls\n\nTwo.\n\n## End\n\nThree.")
    assert [chunk.section for chunk in chunks] == ["Data", "Data ::: Walls", "End"]


def test_chunks_end_at_sentence_boundaries():
    sentence = "As Moss et al. (2020) and A. Renn show in Fig. 3, $x. Y = 1$ holds e.g. Here."
    chunks = extract_chunks(" ".join([sentence] * 60))
    assert len(chunks) > 3
    assert all(not chunk.text.replace(sentence, "").strip() for chunk in chunks)


FRAGMENTS = [
    "moss ",
    "Fern. ",
    "苔藓。",
    "🌿",
    "e\u0301",
    "\n",
    "\n\n",
    "-\n",
    "$",
    "et al. ",
    "x" * 700,
]


@given(st.lists(st.sampled_from([*FRAGMENTS, "\nReferences\n", PROSE]), max_size=40).map("".join))
def test_offsets_are_exact_and_chunks_omit_only_whitespace(raw):
    sections = extract_sections([raw])
    text, end = join_sections(sections), 0
    for index, chunk in enumerate(split_into_chunks(sections)):
        assert chunk.index == index
        assert chunk.text == text[chunk.start_char : chunk.end_char]
        assert 0 < len(chunk.text) <= MAX_CHUNK_LENGTH
        assert chunk.start_char >= end
        assert not text[end : chunk.start_char].strip()
        end = chunk.end_char
    assert not text[end:].strip()


@pytest.mark.parametrize(
    ("name", "first_page", "expected"),
    [
        ("2101.00001v2.txt", "", ["arxiv:2101.00001"]),
        ("hep-th_9901001.txt", "", ["arxiv:hep-th/9901001"]),
        ("10.5555_1901.00002.txt", "", ["doi:10.5555/1901.00002"]),
        ("10.5555%2Fab_7.TXT", "", ["doi:10.5555/ab_7"]),
        ("10.5555_ab7 (1).txt", "", ["doi:10.5555/ab7"]),
        ("N18-3011.txt", "", ["acl:N18-3011"]),
        ("a.txt", "https://doi.org/10.5555/own. As in doi:10.5555/cited", ["doi:10.5555/own"]),
        ("a.txt", "See arXiv:1901.00002.\narXiv:2101.00001v1 [cs.CL]", ["arxiv:2101.00001"]),
        ("2101.00001.txt", "See arXiv:1901.00002.", ["arxiv:2101.00001"]),
        ("a.txt", "References\nRenn, doi:10.5555/cited", []),
    ],
)
def test_identifiers_come_from_the_name_and_the_first_page(write_file, name, first_page, expected):
    [record] = read_items(write_file(f"{PROSE}\n{first_page}\n", name))
    assert list(map(str, record.identifiers)) == expected
    assert (record.supplement, record.title) == (True, "")


def test_pdf_running_headers_and_page_numbers_are_removed(write_file):
    bodies = [
        "Moss on harbour walls is slow enough to be left out of any clas-",
        "sification of risks, although it holds water against the",
        "stone for the whole of the winter.",
    ]
    pages = [
        [f"Journal of Ferns 4, page {number}", body, str(number)]
        for number, body in enumerate(bodies, 7)
    ]
    [record] = read_items(write_file(make_pdf(*pages)))
    assert join_chunks(record.chunks) == " ".join(bodies).replace("clas- ", "clas")


def test_scanned_pdf_is_reported(write_file):
    for pages in ([[]], [["Scanned by the library"], []]):
        [problem] = read_items(write_file(make_pdf(*pages)))
        assert (problem.skipped, "OCR" in problem.message) == (True, True)


def test_pdfs_can_be_read_from_several_threads():
    with ThreadPoolExecutor() as pool:
        pages = pool.map(extract_pdf_pages, [make_pdf(["Moss."]), make_pdf(["Fern."])])
    assert list(pages) == [["Moss."], ["Fern."]]
    with pytest.raises(UnreadableFile, match="damaged"):
        extract_pdf_pages(b"%PDF-1.4 and no more")


@pytest.mark.parametrize("name", ["2020.acl-main.207", "N18-3011"])
def test_real_pdfs_agree_with_an_independent_parse(name):
    path = get_shared_path(f"data/formats/pdf/2col-acl-{name}.pdf")
    [record] = read_items(path)
    expected = json.loads(path.with_suffix(".expected.json").read_bytes())
    body = expected["pdf_parse"]["body_text"]
    assert str(record.identifiers[0]) == f"acl:{name}"
    assert expected["title"] in record.chunks[0].text

    def extract_trigrams(text):
        words = re.findall(r"[a-z]+", text.lower())
        return set(zip(words, words[1:], words[2:], strict=False))

    expected_trigrams = extract_trigrams(" ".join(paragraph["text"] for paragraph in body))
    assert len(expected_trigrams & extract_trigrams(join_chunks(record.chunks))) > 0.95 * len(
        expected_trigrams
    )
    misparsed = {"Model 2.1 Overview", "ELMo ELMo"}  # Two headings joined, and a table row.
    numbered = {item["section"] for item in body if item["sec_num"]} - misparsed
    assert numbered <= {chunk.section.rpartition(" ::: ")[2] for chunk in record.chunks}


@pytest.mark.parametrize(
    ("name", "doi", "running_header"),
    [
        ("1col-peerj-Bogner2019", "10.7717/peerj-cs.213", "Bogner et al. (2019), PeerJ"),
        ("2col-acm-Keim2024", "10.1145/3597503.3639130", "ICSE ’24, April 14–20, 2024, Lisbon"),
    ],
)
def test_real_pdfs_yield_the_doi_on_their_first_page(name, doi, running_header):
    [record] = read_items(get_shared_path(f"data/formats/pdf/{name}.pdf"))
    assert [identifier.value for identifier in record.identifiers] == [doi]
    assert join_chunks(record.chunks).count(running_header) <= 1  # The copyright notice has it too.


def test_lettered_appendices_end_the_references_section(write_file):
    text = (
        "1 Introduction\nMoss grows.\n2 Results\nIt does.\nReferences\nAda Moss. 2020.\n"
        "A Study of Moss on the Walls of the Northern\nHarbours. In FERN.\n"
        "A Proofs\nNone.\nB More Walls\nSome.\n"
    )
    [record] = read_records(write_file(text, "2101.00001.txt"))
    assert [chunk.section for chunk in record.chunks][2:] == ["References", "Proofs", "More Walls"]
