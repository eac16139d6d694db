from papers.admin.forms.base import EditForm
from papers.admin.forms.fields import LinesField
from papers.models import Venue


class VenueForm(EditForm):
    aliases = LinesField(label="Other names", help_text="One a line. Imports match them.")

    class Meta(EditForm.Meta):
        model = Venue
        fields = ["name", "full_name", "slug", "kind"]
        help_texts = {"slug": "Its URL is /venues/slug/. An old URL redirects."}
