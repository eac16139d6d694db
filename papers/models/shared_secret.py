from django.db import models


class SharedSecret(models.Model):
    """The secret key of the first host to serve a PostgreSQL database. Other hosts adopt it."""

    key = models.TextField()

    class Meta:
        default_permissions = ()
        constraints = [models.CheckConstraint(name="one_shared_secret", condition=models.Q(id=1))]

    def __str__(self) -> str:
        return "Shared secret"
