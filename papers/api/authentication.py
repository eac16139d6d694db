"""Authentication by API token. A token belongs to no user, so `request.user` is None."""

from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from papers.models import Token


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[None, Token]:
        if token := Token.objects.find_by_secret(key):
            return None, token
        raise AuthenticationFailed("This token is unknown or has been revoked.")


def get_actor(request: Request) -> str:
    """Return the `Batch.actor` under which this request's writes are logged."""
    return f"token {request.auth}"
