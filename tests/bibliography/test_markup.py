import pytest

from papers.bibliography.text.latex import from_latex, to_latex
from papers.bibliography.text.markup import from_html
from papers.bibliography.text.maths import split_maths


@pytest.mark.parametrize(
    ("text", "maths"),
    [
        ("From $5 to $6, or $5-$6, or $5 million in US$", []),
        ("Micro$oft and Ke$ha", []),
        (r"$k$-means in $O(n \log n)$ for $5", ["$k$", r"$O(n \log n)$"]),
        (r"It costs $5 for each $x_i$, $\sim$10 in all", ["$x_i$", r"$\sim$"]),
        ("CO$_2$ and $$a + b$$", ["$_2$", "$$a + b$$"]),
    ],
)
def test_split_maths_treats_prices_as_prose(text, maths):
    pieces = list(split_maths(text))
    assert [piece for piece, is_maths in pieces if is_maths] == maths
    assert "".join(piece for piece, _ in pieces) == text


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (
            r"Br{\"u}hl, S\o ren {\L}atka, Nu\~{n}ez, \v Sa, Mart\'{\i}n",
            "Brühl, Søren Łatka, Nuñez, Ša, Martín",
        ),
        (r"Nguy{\~{\^e}}n", "Nguyễn"),
        (r"We gain 5% over R&D, and 6\% more", "We gain 5% over R&D, and 6% more"),
        (r"\texttt{a} \textsf{b} \mbox{c} {\em d} \href{http://x.example}{e}", "a b c d e"),
        (r"{$\alpha_{1}$}-{ZorNet} and \(x^2\)", r"$\alpha_{1}$-ZorNet and $x^2$"),
        (r"``A''---B--C, Fig.~2, ~5", "“A”—B–C, Fig. 2, ~5"),
        (
            r"at http://x.example/~a--b, \url{http://y.example/~c}",
            "at http://x.example/~a--b, http://y.example/~c",
        ),
        (r"\ourmodel wins", r"\ourmodel wins"),
    ],
)
def test_from_latex_converts_commands_and_keeps_maths_and_urls(latex, text):
    assert from_latex(latex) == text


@pytest.mark.parametrize(
    "maths", [r"$\input{notes}$", "$a_{1$", "$a_1 % b$", r"$\}_a\{$", "$^^5c$"]
)
def test_to_latex_escapes_unsafe_maths(maths):
    assert to_latex(maths).startswith(r"\$")
    assert from_latex(to_latex(maths)) == maths


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            "<jats:title>Abstract</jats:title><jats:p>One\n two.</jats:p><jats:p>Three</jats:p>",
            "One two.\n\nThree",
        ),
        ("CO<sub>2</sub> in <i>Moss</i> at m<sup>-2</sup>", "CO₂ in Moss at m⁻²"),
        ("R&amp;D &amp;amp; R&D &nothing; &#233;", "R&D & R&D &nothing; é"),
        ("The <mask> token, if a<b and c>d", "The <mask> token, if a<b and c>d"),
        ("<mml:math><mml:mi>k</mml:mi></mml:math><tex-math>$$ k^2 $$</tex-math>-NN", "$k^2$-NN"),
    ],
)
def test_from_html_converts_known_tags_and_entities_only(markup, text):
    assert from_html(markup) == text
