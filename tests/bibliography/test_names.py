import pytest

from papers.bibliography.names import parse_contributor, parse_list_item, parse_name, parse_names
from papers.bibliography.record import Name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Ada Moss", Name("Ada", "Moss", guessed=True)),
        ("Femke Van Der Tolk", Name("Femke", "Van Der Tolk", guessed=True)),
        ("Van Morrow", Name("Van", "Morrow", guessed=True)),
        ("Wulandri", Name(family="Wulandri")),
        ("Soler Brines,  Nuria", Name("Nuria", "Soler Brines")),
        ("Moss, Jr., Ada", Name("Ada", "Moss", "Jr.")),
        ("Moss, Ada, Filho", Name("Ada", "Moss", "Filho")),
        ("Ada Moss, Jr.", Name("Ada", "Moss", "Jr.", guessed=True)),
        ("Ada Moss III", Name("Ada", "Moss", "III", guessed=True)),
        ("Moss AB", Name("A. B.", "Moss", guessed=True)),
        ("van der Tolk F.-J.", Name("F.-J.", "van der Tolk", guessed=True)),
        ("Wei LI", Name("Wei", "LI", guessed=True)),
        ("The Reef Consortium", Name(literal="The Reef Consortium")),
        ("Center, Ada", Name("Ada", "Center")),
        ("{Moss and Sons}", Name(literal="Moss and Sons")),
    ],
)
def test_parse_name_splits_given_family_and_suffix(text, name):
    assert parse_name(text) == name


def test_parse_contributor_moves_dblp_number_to_ids():
    person = parse_contributor("Ivo Renn 0002")
    assert (str(person.name), person.ids) == ("Ivo Renn", {"dblp": "Ivo Renn 0002"})


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Ada Moss, Ivo Renn, and Wen Tao", ["Ada Moss", "Ivo Renn", "Wen Tao"]),
        ("Ada Moss, Ivo Renn", ["Ada Moss", "Ivo Renn"]),
        ("Ada B. Moss, Ivo Renn et al.", ["Ada B. Moss", "Ivo Renn"]),
        ("Moss, Ada; Renn, Ivo;", ["Ada Moss", "Ivo Renn"]),
        ("Moss, Ada and Renn, Ivo and others", ["Ada Moss", "Ivo Renn"]),
        ("Moss, A., Renn, I. J., & Tao, W.", ["A. Moss", "I. J. Renn", "W. Tao"]),
        ("Moss AB, Renn I.", ["A. B. Moss", "I. Renn"]),
        ("Ada Moss|Ivo Renn", ["Ada Moss", "Ivo Renn"]),
        ("Moss, Ada\n and Renn, Ivo\n", ["Ada Moss", "Ivo Renn"]),
        ("Ada Moss, Jr., Ivo Renn", ["Ada Moss Jr.", "Ivo Renn"]),
        ("Ada Moss, Wulandri, Ivo Renn", ["Ada Moss", "Wulandri", "Ivo Renn"]),
        ("Moss, Ada Maria", ["Ada Maria Moss"]),
        ("Soler Brines, Nuria", ["Nuria Soler Brines"]),
        ("Tide and Reef Council", ["Tide and Reef Council"]),
        ("王伟，李娜、张敏", ["王伟", "李娜", "张敏"]),
        ("[No author name available]", []),
        ("Anonymous", []),
        ("Moss AB, Renn IJ.", ["A. B. Moss", "I. J. Renn"]),
        ("Renn IJ.", ["I. J. Renn"]),
        ("Moss A, Wu HE, Renn IJKL.", ["A. Moss", "H. E. Wu", "I. J. K. L. Renn"]),
        ("Wei LI, Na WU", ["Wei LI", "Na WU"]),
        ("Ada Moss and Ivo Renn.", ["Ada Moss", "Ivo Renn"]),
        ("Ada Moss, Ivo Renn Jr.", ["Ada Moss", "Ivo Renn Jr."]),
        ("Moss, Ada, Ivo Renn, and Wen Tao", ["Ada Moss", "Ivo Renn", "Wen Tao"]),
        ("Wulandri, Ada Moss, Ivo Renn", ["Wulandri", "Ada Moss", "Ivo Renn"]),
        ("Moss, A., Renn, I., ... Tao, W. (2020).", ["A. Moss", "I. Renn", "W. Tao"]),
        ("Moss, A. (Ed.)", ["A. Moss"]),
        ("Dr. Ada Moss*, Ivo Renn†, PhD", ["Ada Moss", "Ivo Renn"]),
        ("Ada Moss (MIT) / Ivo Renn (Fen College)", ["Ada Moss", "Ivo Renn"]),
        ("A Moss, I Renn…", ["A Moss", "I Renn"]),
        ("Department of Tides and Reefs", ["Department of Tides and Reefs"]),
    ],
)
def test_parse_names_splits_each_list_style(text, names):
    assert [str(person.name) for person in parse_names(text)] == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("and Ada Moss.", ["Ada Moss"]),
        ("Ada Moss and Ivo Renn", ["Ada Moss", "Ivo Renn"]),
        ("Moss, Ada; Renn, Ivo", ["Ada Moss", "Ivo Renn"]),
        ("Soler Brines, Nuria Maria", ["Nuria Maria Soler Brines"]),
        ("North Tide and Reef Council", ["North Tide and Reef Council"]),
    ],
)
def test_parse_list_item_splits_only_between_full_names(text, names):
    assert [str(person.name) for person in parse_list_item(text)] == names
