"""The views that split an author and rename one privately."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from papers.admin.autocomplete import get_posted_revision
from papers.admin.forms.author import NameForm, SplitForm
from papers.admin.messages import add_success_message, report_errors
from papers.admin.utils import get_actor, get_viewable, render_admin_view, require_permissions
from papers.bibliography.text.pluralization import format_count
from papers.models import Author, Authorship
from papers.models.base import LIVE
from papers.services import former_name_search
from papers.services.authors import get_author_values
from papers.services.private_rename import rename_privately
from papers.services.split import split_author


def get_authorships(author: Author) -> QuerySet[Authorship]:
    """Return the author's authorships of public and hidden papers, latest first."""
    return (
        author.authorships.filter(paper__status__in=LIVE)
        .select_related("paper__venue")
        .defer("paper__abstract")
        .order_by("-paper__year", "-paper_id")
    )


def split_view(request: HttpRequest, object_id: int) -> HttpResponse:
    require_permissions(request, "change_author", "add_author", "change_paper")
    author = get_viewable(request, Author, object_id)
    authorships = list(get_authorships(author))
    form = SplitForm(request.POST or None)
    form.set_choices("papers", [authorship.paper_id for authorship in authorships])
    form.set_choices("identifiers", [str(identifier) for identifier in author.identifiers.all()])
    if form.is_valid():
        options = dict(form.cleaned_data)
        paper_ids = options.pop("papers")
        with report_errors(request, form):
            result = split_author(author.pk, paper_ids, **options, actor=get_actor(request))
            count = format_count(len(paper_ids), "paper")
            add_success_message(request, result.batch, f"Moved {count} to this author.")
            return redirect("admin:papers_author_change", result.id)
    selected_ids = set(request.POST.getlist("papers"))
    rows = [(authorship, str(authorship.paper_id) in selected_ids) for authorship in authorships]
    return render_admin_view(request, "split", f"Split {author}", author, form=form, rows=rows)


def rename_view(request: HttpRequest, object_id: int) -> HttpResponse:
    """Rename the author privately, or list or remove the remaining mentions of a former name."""
    require_permissions(request, "change_author", "change_paper")
    author, actor = get_viewable(request, Author, object_id), get_actor(request)
    mentions_url = f"{request.path}?mentions=1"
    if "remove_mentions" in request.POST:
        with report_errors(request):
            keys = request.POST.getlist("mention")
            batch = former_name_search.remove_mentions(author.pk, keys, actor=actor).batch
            add_success_message(request, batch, "Removed the selected values from public view.")
        return redirect(mentions_url)
    form = NameForm(request.POST or None, initial=get_author_values(author.pk))
    if form.is_valid():
        with report_errors(request, form):
            revision = get_posted_revision(request)
            result = rename_privately(author.pk, form.cleaned_data, actor=actor, revision=revision)
            add_success_message(request, result.batch, "Renamed the author.")
            return redirect(mentions_url)
    mentions = None
    if "mentions" in request.GET:
        mentions = former_name_search.find_former_name_mentions(author.pk)
    return render_admin_view(
        request,
        "rename",
        f"Rename {author} privately",
        author,
        form=form,
        former_names=author.aliases.filter(private=True),
        max_mentions=former_name_search.MAX_MENTIONS,
        mentions=mentions,
        has_removable=any(mention.removal_key for mention in mentions or ()),
    )
