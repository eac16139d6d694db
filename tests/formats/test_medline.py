from tests.formats.samples import (
    MEDLINE_RECORDS,
    get_author_names,
    get_titles,
    read_problems,
    read_records,
)


def test_article_and_chapter_are_read_and_untitled_record_is_skipped(write_file):
    path = write_file(MEDLINE_RECORDS.replace("\n", "\r\n"), "pubmed.nbib")
    article, chapter = records = read_records(path)
    assert get_titles(records) == ["Moss on walls", "Tides"]
    assert (get_author_names(article), get_author_names(chapter)) == (
        ["Ada Moss", "Reef Trial"],
        ["I. B. Renn"],
    )
    first = article.authors[0]
    assert (first.affiliation, first.ids) == ("Fen College.", {"orcid": "0000-0002-1825-0097"})
    assert list(map(str, article.identifiers)) == ["doi:10.5555/a", "pmid:101"]
    assert (article.venue.name, article.day, article.retracted) == ("Journal of Reefs", 3, True)
    assert (chapter.kind, chapter.container) == ("chapter", "The Sea")
    assert [(p.place, p.message) for p in read_problems(path)] == [("line 16", "it has no title")]


def test_tags_with_no_break_spaces_and_en_dashes_are_parsed(write_file):
    [record] = read_records(
        write_file("PMID- 1\nTI\xa0 -\xa0Moss.\nFAU – Moss, Ada\nOT  - *-algebra\n")
    )
    assert (record.title, get_author_names(record), record.keywords) == (
        "Moss",
        ["Ada Moss"],
        ["*-algebra"],
    )
