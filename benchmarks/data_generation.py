"""A catalogue ten times the ACL Anthology, made from its words and names."""

import gzip
import json
import random
import re
from pathlib import Path

_NAME_SUFFIXES = ("", "ani", "berg", "cott", "dal", "escu", "ford", "gard", "holm", "ini")
_OMITTED_ELEMENTS = re.compile(
    r"<(bibkey|attachment|pwccode|revision|erratum)\b[^>]*?(/>|>.*?</\1>)", re.S
)
_CHUNKS_PER_PAPER = 40


def _extract_vocabulary(texts: list[str]) -> list[str]:
    titles = (title for text in texts for title in re.findall(r"<title>([^<]*)</title>", text))
    return [word for title in titles for word in title.split() if word.isalpha() and len(word) > 3]


def _rewrite_collection(text: str, number: int, words: list[str], rng: random.Random) -> str:
    """Return the collection with other titles, people and identifiers."""
    ending = _NAME_SUFFIXES[number]
    text = _OMITTED_ELEMENTS.sub("", text)
    text = re.sub(
        r'<collection id="([^"]+)"',
        lambda tag: f'<collection id="2000.{tag[1].replace(".", "").lower()}x{number}"',
        text,
    )
    text = re.sub(r"<title>", lambda _: f"<title>{' '.join(rng.choices(words, k=2))} ", text)
    text = re.sub(r"<author [^>]*>", "<author>", text).replace("</last>", f"{ending}</last>")
    text = re.sub(r"<doi>10\.\d+/", f"<doi>10.5555/{number}.", text)
    return re.sub(
        r"<url\b[^>]*>[^<]*", lambda _: f"<url>https://example.org/{rng.getrandbits(48)}.pdf", text
    )


def write_tenfold(corpus: Path, directory: Path, seed: int) -> list[Path]:
    """Write nine altered copies of `corpus`, and return their directories."""
    rng = random.Random(seed)
    texts = {path.name: gzip.decompress(path.read_bytes()).decode() for path in corpus.iterdir()}
    words = _extract_vocabulary([texts[name] for name in sorted(texts)])
    copies = [directory / f"copy-{number}" for number in range(1, len(_NAME_SUFFIXES))]
    for number, copy in enumerate(copies, 1):
        copy.mkdir(parents=True, exist_ok=True)
        for name in sorted(texts):
            content = _rewrite_collection(texts[name], number, words, rng).encode()
            (copy / name).write_bytes(gzip.compress(content, compresslevel=1))
    return copies


def write_chunks(papers: list[tuple[str, str]], abstracts: list[str], path: Path, seed: int) -> int:
    """Write chunk rows for each (ACL id, title), cut from `abstracts`. Return the row count."""
    rng = random.Random(seed)
    with path.open("w") as rows:
        for acl_id, title in papers:
            start = 0
            for index in range(_CHUNKS_PER_PAPER):
                text = rng.choice(abstracts)[:600].strip()
                row = {
                    "chunk_id": f"{acl_id}_{index}",
                    "chunk": text,
                    "source_url": f"https://aclanthology.org/{acl_id}",
                    "title": title,
                    "chunk_idx": index,
                    "chunk_start_char": start,
                    "chunk_end_char": start + len(text),
                }
                rows.write(json.dumps(row) + "\n")
                start += len(text)
    return len(papers) * _CHUNKS_PER_PAPER


def draw_queries(titles: list[str], count: int, rng: random.Random) -> list[str]:
    """Return `count` distinct queries of one to three adjacent title words."""
    queries: dict[str, None] = {}
    while len(queries) < count:
        words = re.findall(r"[a-z]+", rng.choice(titles).lower())
        length = rng.randint(1, 3)
        if len(words) >= length:
            start = rng.randrange(len(words) - length + 1)
            queries[" ".join(words[start : start + length])] = None
    # Single words are exhausted first, so shuffle to spread them evenly.
    return rng.sample(list(queries), count)
