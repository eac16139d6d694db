"""Superscripts and subscripts survive import and copying."""

import json

import pytest

from papers.models import Paper
from tests.support.browser import (
    chromium,  # noqa: F401
    open_page,  # noqa: F401
)
from tests.support.factories import add_paper, import_papers

MARKUP = {
    "10<sup>–3</sup> M": "10⁻³ M",
    "10<sup>&minus;3</sup> M": "10⁻³ M",
    '10<sup class="x"> -3</sup> M': "10 ⁻³ M",
    "10<jats:sup>-2.5</jats:sup> and PM<sub>2.5</sub>": "10⁻².⁵ and PM₂.₅",
    "2<sup><i>n</i>+1</sup> x<sub><i>i</i></sub>": "2ⁿ⁺¹ xᵢ",
    "2<sup>q</sup> states": "2$^{q}$ states",
    "The 4<sup>th</sup> Moss<sup>®</sup> K<sub>d</sub>": "The 4th Moss® Kd",
    "<mml:math><mml:msup><mml:mn>10</mml:mn> <mml:mrow><mml:mo>&#x2212;</mml:mo>"
    "<mml:mn>3</mml:mn></mml:mrow></mml:msup></mml:math>": "10⁻³",
    "<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>+</mo><msqrt><mi>s</mi></msqrt></math>": "1/2+√s",
    "<math><mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts></math>": "¹⁴C",
}


def test_import_keeps_scripts_of_html_and_mathml(catalogue, tmp_path):
    items = [
        {"id": f"k{n}", "type": "article-journal", "title": f"Survey {n}", "abstract": markup}
        for n, markup in enumerate(MARKUP)
    ]
    (tmp_path / "items.json").write_text(json.dumps(items))
    import_papers(tmp_path / "items.json")
    assert [paper.abstract for paper in Paper.objects.order_by("pk")] == list(MARKUP.values())


def test_import_keeps_scripts_of_latex(catalogue, client, tmp_path):
    title = r"CO\textsubscript{2} at 10\textsuperscript{-3} bar"
    (tmp_path / "refs.bib").write_text(f"@article{{a, title={{{title}}}, year=2020}}")
    import_papers(tmp_path / "refs.bib")
    results = client.get("/api/v1/papers/?q=co2").json()["results"]
    assert [paper["title"] for paper in results] == ["CO₂ at 10⁻³ bar"]


@pytest.mark.slow
def test_copied_selections_keep_formulas(open_page):  # noqa: F811
    source = r"Rates of $10^{-3}$, 10$^{5}$, $x_i^{0.5}$ and $\frac{a+b}{2}$ in CO$_2$"
    expected = "Rates of 10⁻³, 10⁵, xᵢ^(0.5) and (a+b)/2 in CO₂"
    paper = add_paper(source, ["Ada Moss"], abstract=source, text=[source])
    page = open_page(permissions=["clipboard-read", "clipboard-write"])

    def select_contents(selector):
        page.locator(selector).first.evaluate("node => getSelection().selectAllChildren(node)")

    def read_clipboard():
        return page.evaluate("navigator.clipboard.readText()")

    page.goto(f"/papers/{paper.pk}/text/")
    select_contents(".text p")
    page.get_by_role("button", name="Copy selection with citation").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert read_clipboard().startswith(f"“{expected}” — Ada Moss")

    for path, selector, text in (
        (f"/papers/{paper.pk}/text/", ".text p", expected),
        (f"/papers/{paper.pk}/", "h1 msup", "10⁻³"),
        (f"/papers/{paper.pk}/", "h1", expected),
        (f"/papers/{paper.pk}/", ".abstract", f"Abstract\n\n{expected}"),
        ("/papers/?q=rates", ".title", expected),
    ):
        page.goto(path)
        select_contents(selector)
        page.keyboard.press("Control+C")
        assert read_clipboard() == text, selector
