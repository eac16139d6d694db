"""Reports the result of a service call to the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpRequest
from django.utils.html import format_html

from papers.admin.utils import get_admin_url, render_link
from papers.models import Batch


def add_success_message(request: HttpRequest, batch: Batch | None, text: str) -> None:
    """Display `text`, with a link that undoes `batch` if the user is permitted to."""
    if batch is None:
        messages.info(request, "Nothing changed.")
    elif request.user.has_perm("papers.change_batch"):
        label = "Redo" if batch.kind == "undo" else "Undo"
        link = render_link(get_admin_url("batch", "undo", batch.pk), label)
        messages.success(request, format_html("{} {}", text, link))
    else:
        messages.success(request, text)


@contextmanager
def report_errors(request: HttpRequest, form: BaseForm | None = None) -> Iterator[None]:
    """Catch a service's `ValidationError`, and add it to `form` or else display it as a message."""
    try:
        yield
    except ValidationError as error:
        if form is None:
            messages.error(request, " ".join(error.messages))
            return
        for name, texts in error.message_dict.items():
            form.add_error(name if name in form.fields else None, texts)
