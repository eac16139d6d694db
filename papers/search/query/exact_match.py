"""Queries that identify a paper: by identifier, URL, cite key or full title."""

import re
from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import validate_host

from papers.bibliography.identifiers import find_identifiers, normalize_identifier, parse_identifier
from papers.bibliography.match_keys import make_title_key
from papers.bibliography.record import Identifier
from papers.models import Paper
from papers.search.index.documents import hash_short_title, hash_text, hash_title_key, hash_url
from papers.search.query.clauses import Clause, ConstantScore, Terms
from papers.search.query.parser import AllOf, Text, decode_latex
from papers.selectors.identifiers import get_paper_ids_by_identifier
from papers.selectors.papers import get_surviving_ids

_EXACT_SCORE = 5000.0  # Above any BM25 score.
_PAPER_PATH = re.compile(r"/papers/([0-9]{1,18})(?:[/.]|$)")
_OPENREVIEW_ID = re.compile(r"(?=.+[A-Z0-9])[\w-]{9,14}")
_IDENTIFIER_HINT = re.compile(r"10\.\d{4}|arxiv|://", re.IGNORECASE)


def find_identified_papers(query: str, include_hidden: bool) -> list[int]:
    """Return the ids of papers for which all of `query` is an identifier, or a URL of this site."""
    if query.isalpha() and query.islower():
        return []
    if ids := _resolve_site_url(query):
        return ids
    candidates = [parse_identifier(query), normalize_identifier("acl", query)]
    if _OPENREVIEW_ID.fullmatch(query):
        candidates.append(Identifier("openreview", query))
    return _get_owner_ids(list(filter(None, candidates)), include_hidden)


def _get_owner_ids(identifiers: list[Identifier], include_hidden: bool) -> list[int]:
    return list(get_paper_ids_by_identifier(identifiers, include_hidden=include_hidden).values())


def _resolve_site_url(query: str) -> list[int]:
    if " " in query or not (path := _PAPER_PATH.search(re.split("[?#]", query)[0])):
        return []
    try:
        host = urlsplit(query if "//" in query else f"//{query}").hostname
    except ValueError:
        return []
    if host and not validate_host(f"[{host}]" if ":" in host else host, settings.ALLOWED_HOSTS):
        return []
    return list(get_surviving_ids(Paper, [int(path[1])]))


def build_exact_clauses(query: str, tree: AllOf, include_hidden: bool) -> list[Clause]:
    """Return clauses that rank exact matches of `query` first, whatever its syntax means."""
    keys = [hash_text(query), hash_url(query)] if "://" in query else [hash_text(query)]
    clauses: list[Clause] = [ConstantScore(Terms("keys", keys), _EXACT_SCORE)]
    # `deep -learning` must not find "Deep Learning", so punctuation is ignored only in plain text.
    if all(isinstance(node, Text) and not node.field for node in tree.children):
        keys = [hash_title_key(make_title_key(text)) for text in {query, decode_latex(query)}]
        clauses.append(ConstantScore(Terms("keys", keys), _EXACT_SCORE))
        if len(tree.children) == 1:
            keys = [hash_short_title(query)]
            clauses.append(ConstantScore(Terms("keys", keys), _EXACT_SCORE / 2))
        if _IDENTIFIER_HINT.search(query):  # A pasted reference.
            ids = _get_owner_ids(find_identifiers(query), include_hidden)
            clauses.append(ConstantScore(Terms("id", ids), _EXACT_SCORE))
    return clauses
