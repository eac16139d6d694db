import pytest

from papers.bibliography.record import Identifier, Name
from papers.formats.base import UnreadableFile
from tests.formats.samples import get_titles, read_problems, read_records


@pytest.fixture
def write_bib(write_file):
    return lambda text: write_file(text, "library.bib")


@pytest.mark.parametrize(
    ("value", "expected_names"),
    [
        (
            "{Tide and Reef Council} and Moss, Ada",
            [Name(literal="Tide and Reef Council"), Name("Ada", "Moss")],
        ),
        ("Nuria {Soler Brines} AND others", [Name("Nuria", "Soler Brines")]),
        (
            "de la Moss, Jr., Ada and Renn, Ivo, III",
            [Name("Ada", "de la Moss", "Jr."), Name("Ivo", "Renn", "III")],
        ),
        (
            r"{\"O}z, {\'E}. and\n Wulandri".replace(r"\n", "\n"),
            [Name("É.", "Öz"), Name(family="Wulandri")],
        ),
        (
            "family=Tolk, given=Femke, prefix=van der, useprefix=true",
            [Name("Femke", "van der Tolk")],
        ),
        ("Moss, A.; Renn, I.", [Name("A.", "Moss"), Name("I.", "Renn")]),
        (
            "Moss, A., Renn, I. and Tao, W.",
            [Name("A.", "Moss"), Name("I.", "Renn"), Name("W.", "Tao")],
        ),
        (r"Moss, A. \and Renn, I.", [Name("A.", "Moss"), Name("I.", "Renn")]),
        (r"Moss, A. \& Renn, I.", [Name("A.", "Moss"), Name("I.", "Renn")]),
        ("Moss,~Ada and {Renn}, Ivo", [Name("Ada", "Moss"), Name("Ivo", "Renn")]),
    ],
)
def test_author_list_is_split_into_names(write_bib, value, expected_names):
    [record] = read_records(write_bib(f"@book{{k, title={{T}}, author={{{value}}}}}"))
    assert [author.name for author in record.authors] == expected_names


@pytest.mark.parametrize(
    "text",
    [
        '@article{k, title = "The {"}Moss{"} Wall", year = 2020}',
        '\ufeff@ARTICLE (k,\r\n TITLE = {The "Moss" Wall},\r\n Year = "2020",\r\n)',
        '@article{\n title = {The "Moss"\n   Wall},\n % year = {1999},\n year = {2020}\n}',
        '@journal_article{a key, title = {The "Moss" Wall} year = {2020}}',
        '@article{k, file = {C:\\papers\\}, title = {The "Moss" Wall}, date = {2020}}',
        "% @book{old, title={Old}}\n@comment{@book{older, title={Older}}}\n"
        '@article{k, note = {Cite as\n@misc{x, title={X}}}, title = {The "Moss" Wall}, year=2020}',
    ],
)
def test_syntax_variants_yield_the_same_record(write_bib, text):
    path = write_bib(text)
    assert [(record.title, record.year) for record in read_records(path)] == [
        ('The "Moss" Wall', 2020)
    ]
    assert not read_problems(path)


@pytest.mark.parametrize(
    "entry",
    [
        "@article{bad,\n title = {One {short},\n year = 2020\n}",
        "@article{bad,\n title = {One} over},\n year = 2020\n}",
        '@article{bad,\n title = "Open,\n year = 2020\n}',
        "@article{bad,\n title {No sign}\n}",
        "@article bad,\n title = {No brace}\n}",
        "@article{bad,\n title = {Cut",
        "@article{bad, year = 2020}",
        f"@article{{bad, title = {'{' * 200}deep{'}' * 200}}}",
    ],
)
def test_malformed_entry_is_skipped_and_others_are_read(write_bib, entry):
    path = write_bib(
        f"@misc{{a, title={{A}}}}\n{entry}\n@misc{{b, title={{B}}}}@misc{{a, title={{C}}}}"
    )
    assert get_titles(read_records(path)) == ["A", "B", "C"]
    [problem] = read_problems(path)
    assert problem.skipped
    assert problem.place.endswith("line 2")


def test_exponential_macro_expansion_is_limited(write_bib):
    strings = "".join(f"@string{{m{n + 1} = m{n} # m{n}}}\n" for n in range(60))
    path = write_bib(f'@string{{m0 = "moss"}}\n{strings}@misc{{a, title={{A}}, note=m60}}')
    assert get_titles(read_records(path)) == ["A"]
    assert "expand past the limit" in read_problems(path)[0].message


def test_biblatex_fields_are_mapped_and_others_go_to_extra(write_bib):
    [record] = read_records(
        write_bib(r"""@article{DBLP:journals/fern/Moss20, title={Moss},
        subtitle={A {\textless}i{\textgreater}Life{\textless}/i{\textgreater}},
        journaltitle={Ferns \&amp; Co}, date={2020-03-14/2020-03-18},
        eprint={2001.00001v2}, eprinttype={arxiv},
        url={http://x.example/~a\_b%20c}, keywords={a; b, c}, file={/home/ada/moss.pdf}}""")
    )
    assert (record.title, record.container, record.day) == ("Moss: A Life", "Ferns & Co", 14)
    assert record.identifiers == [
        Identifier("arxiv", "2001.00001"),
        Identifier("dblp", "journals/fern/Moss20"),
    ]
    assert [link.url for link in record.links] == ["http://x.example/~a_b%20c"]
    assert record.keywords == ["a", "b, c"]
    assert record.extra == {"file": "/home/ada/moss.pdf"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_non_utf8_file_requires_encoding_option(write_bib, encoding):
    path = write_bib("@misc{a, title={Brühl}}".encode(encoding))
    with pytest.raises(UnreadableFile, match="--encoding"):
        read_records(path)
    assert get_titles(read_records(path, encoding=encoding)) == ["Brühl"]


def test_ads_zotero_and_inbook_conventions_are_mapped(write_bib):
    ads, zotero, old = read_records(
        write_bib(
            "@article{a, title={A}, journal={\\mnras}}\n"
            "@misc{b, title={B}, note={arXiv:2101.00002 [cs]}, url={www.example.org/b}}\n"
            "@inbook{c, title={The Wall}, chapter={Moss in the north}}"
        )
    )
    assert ads.venue.name == "Monthly Notices of the Royal Astronomical Society"
    assert (zotero.kind, zotero.identifiers) == ("preprint", [Identifier("arxiv", "2101.00002")])
    assert zotero.links[0].url == "https://www.example.org/b"
    assert (old.title, old.container) == ("Moss in the north", "The Wall")
