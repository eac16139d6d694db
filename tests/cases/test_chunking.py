"""Long text without sentence ends is chunked in linear time."""

import pytest
import semantic_text_splitter

from papers.models import Chunk
from tests.support.factories import add_paper, import_papers


@pytest.mark.parametrize("unit", ["moss fern ", "x", "moss\n", "苔"])
def test_splitter_input_is_bounded_and_no_text_is_lost(db, tmp_path, monkeypatch, unit):
    """The splitter takes quadratic time in the length of one input."""
    input_lengths = []
    splitter_class = semantic_text_splitter.TextSplitter

    class RecordingSplitter:
        def __init__(self, capacity):
            self.splitter = splitter_class(capacity)

        def chunk_indices(self, text):
            input_lengths.append(len(text))
            return self.splitter.chunk_indices(text)

    monkeypatch.setattr(semantic_text_splitter, "TextSplitter", RecordingSplitter)
    text = unit * (60_000 // len(unit))
    (tmp_path / "a.txt").write_text(text)
    import_papers(tmp_path / "a.txt", "--paper", add_paper("Moss").pk)
    assert max(input_lengths) <= 20_000
    assert sum(input_lengths) < 2 * len(text)
    stored = "".join(Chunk.objects.order_by("index").values_list("text", flat=True))
    assert stored.replace(" ", "") == "".join(text.split())
