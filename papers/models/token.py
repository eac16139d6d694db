import hashlib
import secrets

from django.db import models


def _hash_secret(secret: str) -> str:
    return hashlib.sha512(secret.encode()).hexdigest()


class TokenManager(models.Manager["Token"]):
    def issue(self, name: str, *, can_write: bool = False) -> tuple["Token", str]:
        """Return a new token and its secret. Only the secret's hash and prefix are stored."""
        secret = secrets.token_hex(32)
        token = self.create(
            name=name, can_write=can_write, prefix=secret[:8], digest=_hash_secret(secret)
        )
        return token, secret

    def find_by_secret(self, secret: str) -> "Token | None":
        return self.filter(digest=_hash_secret(secret), revoked=False).first()


class Token(models.Model):
    """An API credential. It belongs to no user, so it can never open the admin."""

    name = models.CharField(max_length=150, help_text="History shows its writes under this name.")
    can_write = models.BooleanField(default=False)
    revoked = models.BooleanField(default=False)
    prefix = models.CharField("starts with", max_length=8, editable=False)
    digest = models.CharField(max_length=128, unique=True, editable=False)
    created_at = models.DateTimeField("created", auto_now_add=True)

    objects = TokenManager()

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name
