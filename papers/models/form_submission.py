from django.db import models


class FormSubmission(models.Model):
    """A recent POST to the admin, with the response that a duplicate of it gets."""

    key = models.CharField(max_length=64, unique=True)
    actor = models.TextField()
    started_at = models.DateTimeField(auto_now_add=True)
    redirect_url = models.TextField(blank=True)  # Empty while the request is running.
    messages = models.TextField(blank=True)
    batch_ids = models.JSONField(default=list)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Form submission by {self.actor}"
