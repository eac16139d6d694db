from typing import Any

from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from papers.models import Token


def has_write_token(request: Request) -> bool:
    return isinstance(request.auth, Token) and request.auth.can_write


class HasWriteTokenOrReadOnly(BasePermission):
    message = "This token only reads. Make another with `create_token NAME --write`."

    def has_permission(self, request: Request, view: Any) -> bool:
        # `action` is None for an unsupported method, which gets a 405 with or without a token.
        return request.method in SAFE_METHODS or view.action is None or has_write_token(request)
