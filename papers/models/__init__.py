from papers.models.author import Author, AuthorAlias, AuthorIdentifier, Authorship
from papers.models.base import Entity, Status
from papers.models.change import Batch, Change, EntityType
from papers.models.chunk import Chunk
from papers.models.citation import Citation
from papers.models.form_submission import FormSubmission
from papers.models.import_problem import ImportProblem
from papers.models.paper import Identifier, Paper, SourceRecord, VersionLink
from papers.models.review import Review
from papers.models.shared_secret import SharedSecret
from papers.models.suggestion import Suggestion
from papers.models.token import Token
from papers.models.venue import Venue, VenueAlias

__all__ = [
    "Author",
    "AuthorAlias",
    "AuthorIdentifier",
    "Authorship",
    "Batch",
    "Change",
    "Chunk",
    "Citation",
    "Entity",
    "EntityType",
    "FormSubmission",
    "Identifier",
    "ImportProblem",
    "Paper",
    "Review",
    "SharedSecret",
    "SourceRecord",
    "Status",
    "Suggestion",
    "Token",
    "Venue",
    "VenueAlias",
    "VersionLink",
]
