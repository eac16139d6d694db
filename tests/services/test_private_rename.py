import pytest

from papers.bibliography.names import parse_name
from papers.bibliography.record import Contributor, Reference
from papers.duplicates import find_duplicates
from papers.models import Paper, Suggestion
from papers.services.authors import create_author, edit_author
from papers.services.former_name_search import find_former_name_mentions
from papers.services.merge import merge_authors
from papers.services.papers import edit_paper
from papers.services.private_rename import rename_privately
from papers.undo import undo_batch
from tests.support.factories import add_paper, load_records, make_record
from tests.support.states import get_author, get_paper, get_printed_names, take_snapshot

pytestmark = pytest.mark.django_db


def rename_author():
    return rename_privately(get_author("Tam Orrel").pk, {"name": "Tia Venn"})


def assert_concealed():
    values = Paper.objects.values_list("byline", "editors", "cite_key")
    assert "orrel" not in str(list(values)).lower()


def test_private_rename_replaces_all_spellings_editors_and_cite_keys():
    kelp = add_paper("Kelp", ["Ada Moss", "Tam Orrel"], year=2020, cite_key="moss-orrel-2020")
    herons = add_paper("Herons", ["T. Orrel"], year=2021)
    volume = add_paper("Tides", editors=[parse_name("Orrel, Tam")], cite_key="Orrel19")
    unaffected = add_paper("Basalt", ["Ada Moss", "Tam Orrel"], cite_key="moss:basalt")
    merge_authors(get_author("Tam Orrel").pk, get_author("T. Orrel").pk)
    before = take_snapshot()
    batch = rename_author().batch
    keys = [get_paper(paper).cite_key for paper in (kelp, herons, volume, unaffected)]
    assert keys == ["moss2020kelp", "venn2021herons", "tides", "moss:basalt"]
    assert get_paper(volume).editors == [{"given": "Tia", "family": "Venn"}]
    assert_concealed()
    undo_batch(batch.pk)
    assert take_snapshot() == before


def test_import_after_private_rename_prints_the_new_name():
    add_paper("Kelp", ["Tam Orrel"], provider_id="k")
    rename_author()
    load_records(
        make_record("Kelp", ["Tam Orrel"], abstract="Revised.", provider_id="k"),
        make_record("Herons", ["Orrel, Tam"], cite_key="orrel2021"),
        make_record("Tides", editors=[parse_name("Tam Orrel")], cite_key="orrel2019"),
    )
    assert_concealed()
    assert get_author("Tia Venn").paper_count == 2


def test_former_name_with_initials_stays_concealed_after_import():
    add_paper("Kelp", ["Tam Orrel"])
    add_paper("Herons", ["T. Orrel"], year=2020)
    merge_authors(get_author("Tam Orrel").pk, get_author("T. Orrel").pk)
    rename_author()
    load_records(make_record("Herons", ["T. Orrel"], year=2020), source="another file")
    assert_concealed()

    # Initials alone are ambiguous, so a new paper is reported as a mention.
    basalt = add_paper("Basalt", ["T. Orrel"])
    venn = get_author("Tia Venn").pk
    assert [(mention.paper_id, mention.where) for mention in find_former_name_mentions(venn)][
        -1
    ] == (
        basalt.pk,
        "byline",
    )
    find_duplicates()
    merge_authors(venn, Suggestion.objects.open().get(first_id=venn).second_id)
    assert_concealed()


def test_namesake_with_another_orcid_does_not_restore_the_former_name():
    def make_namesake(orcid):
        return Contributor(parse_name("Tam Orrel"), ids={"orcid": orcid})

    add_paper("Kelp", [make_namesake("0000-0002-1825-0097")])
    herons = add_paper("Herons", ["Tam Orrel"], provider_id="h")
    rename_author()
    other = add_paper("Basalt", [make_namesake("0000-0001-5109-3700")])
    load_records(make_record("Herons", ["Tam Orrel"], abstract="Revised.", provider_id="h"))
    assert (get_printed_names(herons), get_printed_names(other)) == (["Tia Venn"], ["Tam Orrel"])


def test_undo_edit_and_reset_do_not_restore_the_former_name():
    kelp = add_paper("Kelp", ["Tam Orrel", "Ada Moss"])
    herons = add_paper("Herons", ["Tam Orrel"])
    removal = edit_paper(kelp.pk, {"authors": ["Ada Moss"]}).batch
    undo = undo_batch(load_records(make_record("Basalt", ["Tam Orrel"])).batch.pk).batch
    venn = rename_author().id
    undo_batch(removal.pk)
    undo_batch(undo.pk)
    edit_paper(herons.pk, {"authors": ["Tam Orrel"], "editors": ["Tam Orrel"]})
    assert_concealed()
    edit_author(venn, {"aliases": ["Tam Orrel"]})
    edit_paper(herons.pk, {}, hand_back=["authors"])
    assert_concealed()
    assert not get_author("Tia Venn").aliases.filter(private=False)


def test_redone_rename_applies_to_papers_added_after_the_undo():
    add_paper("Kelp", ["Tam Orrel"])
    undo = undo_batch(rename_author().batch.pk).batch
    add_paper("Herons", ["Tam Orrel"])
    undo_batch(undo.pk)
    assert_concealed()


def test_merge_into_an_author_with_the_former_name_keeps_the_new_name():
    add_paper("Kelp", ["Tam Orrel"])
    venn = rename_author().id
    namesake_id = create_author({"name": "Tam Orrel"}).id
    edit_paper(add_paper("Herons").pk, {"authors": [{"id": namesake_id}]})
    merge_authors(namesake_id, venn)
    assert (get_author("Tia Venn").pk, get_author("Tia Venn").paper_count) == (namesake_id, 2)
    assert_concealed()


def test_mention_search_lists_texts_that_contain_the_former_name():
    kelp = add_paper("Kelp", ["Tam Orrel"], abstract="A sorrel study.", text=["Ask orrel@bay.org"])
    citing = add_paper(
        "Herons",
        abstract="Near Orrel, a village.",
        text=["As Orrel et al. showed."],
        references=[Reference(text="Moss, A. Tides."), Reference(text="Orrel, T. (2020). Kelp.")],
    )
    mentions = [
        (mention.paper_id, mention.where, mention.excerpt)
        for mention in find_former_name_mentions(rename_author().id)
    ]
    assert mentions == [
        (kelp.pk, "chunk 0", "Ask orrel@bay.org"),
        (citing.pk, "chunk 0", "As Orrel et al. showed."),
        (citing.pk, "reference 2", "Orrel, T. (2020). Kelp."),
    ]


@pytest.mark.parametrize(
    ("former", "other"), [("Tam Orrel", "Tam J. Orrel"), ("Tam Jo Orrel", "Tam Orrel")]
)
def test_mention_search_ignores_middle_names(former, other):
    add_paper("Kelp", [former])
    herons = add_paper("Herons", [other])
    add_paper("Basalt", ["Tam Renn", "Kit Orrel"])
    renamed = rename_privately(get_author(former).pk, {"name": "Tia Orrel"}).id
    assert [
        (mention.paper_id, mention.where) for mention in find_former_name_mentions(renamed)
    ] == [(herons.pk, "byline")]


def test_mention_search_ignores_case_and_does_not_span_two_names():
    add_paper("Kelp", ["Ada Brühl", "Katrin Brühl"], year=2020)
    add_paper("Basalt", ["Ivo Katrin", "Brühl Renn"])
    citing = add_paper("Herons", references=[Reference(text="BRÜHL, K. Kelp.")])
    renamed = rename_privately(get_author("Katrin Brühl").pk, {"name": "Kim Ashby"}).id
    mentions = [(mention.paper_id, mention.where) for mention in find_former_name_mentions(renamed)]
    assert mentions == [(citing.pk, "reference 1")]


@pytest.mark.parametrize("order", [1, -1])
def test_merge_that_conceals_a_spelling_survives_import_and_is_undone_exactly(order):
    add_paper("Kelp", ["Tam Orrel"])
    venn = rename_author().id
    add_paper("Herons", ["T. Orrel"], year=2021)
    before = take_snapshot()
    batch = merge_authors(*[venn, get_author("T. Orrel").pk][::order]).batch
    assert_concealed()
    reimport = load_records(make_record("Herons", ["T. Orrel"], year=2021), source="another file")
    assert_concealed()
    undo_batch(reimport.batch.pk)
    undo_batch(batch.pk)
    assert take_snapshot() == before
