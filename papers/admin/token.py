"""API tokens: superusers list and revoke them here. The `create_token` command creates them."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from papers.admin.base import ReadOnlyModelAdmin
from papers.bibliography.text.pluralization import format_count
from papers.models import Token


@admin.register(Token)
class TokenAdmin(ReadOnlyModelAdmin):
    fields = ("name", "prefix", "can_write", "revoked", "created_at")
    list_display = fields
    list_display_links = None
    list_filter = ["revoked", "can_write"]
    actions = ["revoke"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    @admin.action(description="Revoke", permissions=["view"])
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> None:
        count = tokens.filter(revoked=False).update(revoked=True)
        messages.success(request, f"Revoked {format_count(count, 'token')}.")
