"""Resolves the key in a URL (an id, identifier, ORCID or slug) to a visible entity."""

from collections.abc import Sequence

from django.http import Http404
from django.urls import reverse
from django.utils.encoding import iri_to_uri
from rest_framework.request import Request

from papers.api.exceptions import ApiError
from papers.api.permissions import has_write_token
from papers.bibliography.identifiers import normalize_identifier, normalize_orcid, parse_identifier
from papers.bibliography.record import Identifier
from papers.changelog.registry import EntitySpec
from papers.db.bulk import Row, select_rows
from papers.exceptions import EntityGone, EntityMerged
from papers.models import AuthorIdentifier, Paper, Venue
from papers.presentation.urls import build_absolute_url
from papers.selectors.entities import get_public_row
from papers.selectors.identifiers import get_paper_ids_by_identifier


def get_entity(request: Request, spec: EntitySpec, key: str) -> Row:
    """Return the entity's `id` and `revision`, or raise an `ApiError` of status 301, 404 or 410.

    Call it before reading the entity, so that an ETag's revision is never newer than the body.
    """
    entity_id = _parse_id(key)
    if not entity_id and key.isprintable() and spec.type in _ID_RESOLVERS:
        entity_id = _ID_RESOLVERS[spec.type](key)
    try:
        # A writer must be able to read an author or venue that it has created, which has no paper.
        return get_public_row(
            spec.model, entity_id or 0, ("id", "revision"), include_empty=has_write_token(request)
        )
    except Http404:
        raise ApiError(404, "not_found", f"There is no such {spec.type}.") from None
    except EntityGone:
        raise ApiError(410, "deleted", f"This {spec.type} has been deleted.") from None
    except EntityMerged as merged:
        raise _build_merged_error(request, merged) from None


def _build_merged_error(request: Request, merged: EntityMerged) -> ApiError:
    detail = (
        f"This {merged.entity_type} was merged into {merged.entity_type} {merged.survivor_key}."
    )
    if request.method not in ("GET", "HEAD"):
        # A redirect could delete or overwrite an entity that the client has never read.
        return ApiError(410, "merged", f"{detail} Read that one, and write to it.")
    assert request.resolver_match
    path = reverse(request.resolver_match.view_name, args=[merged.survivor_key])
    query = iri_to_uri(request.META.get("QUERY_STRING", ""))
    location = build_absolute_url(request, path + (query and f"?{query}"))
    return ApiError(301, "merged", detail, {"Location": location})


def resolve_paper_ids(keys: Sequence[str]) -> list[int | None]:
    """Return the paper id for each id or identifier, following merges. It may not be public."""
    ids = [_parse_id(key) for key in keys]
    rows = select_rows(Paper, ["id", "merged_into_id"], "id", filter(None, ids))
    survivors = {paper_id: merged_into or paper_id for paper_id, merged_into in rows}
    identifiers = [_parse_identifier(key) for key in keys]
    owners = get_paper_ids_by_identifier(filter(None, identifiers))
    return [
        owners.get(identifier) if identifier else survivors.get(paper_id)
        for paper_id, identifier in zip(ids, identifiers, strict=True)
    ]


def _parse_id(key: str) -> int | None:
    return int(key) if key.isascii() and key.isdigit() and len(key) < 19 else None


def _parse_identifier(key: str) -> Identifier | None:
    scheme, _, value = key.partition(":")
    return parse_identifier(key) or normalize_identifier(scheme, value)


def _resolve_orcid(key: str) -> int | None:
    orcid = normalize_orcid(key.removeprefix("orcid:"))
    identifiers = AuthorIdentifier.objects.filter(scheme="orcid", value=orcid)
    return identifiers.values_list("author_id", flat=True).first()


_ID_RESOLVERS = {
    "paper": lambda key: resolve_paper_ids([key])[0],
    "author": _resolve_orcid,
    "venue": lambda key: Venue.all_objects.filter(slug=key).values_list("id", flat=True).first(),
}
