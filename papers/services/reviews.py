"""Adding, editing and deleting one review of a paper."""

from papers.services.entities import ChildRowService
from papers.services.validation.paper import REVIEW_CLEANERS, build_review_row

_SERVICE = ChildRowService("review", REVIEW_CLEANERS, build_review_row)
add_review, edit_review, delete_review = _SERVICE.create, _SERVICE.update, _SERVICE.delete
