from django.contrib import admin

from papers.admin.entity import EntityAdmin
from papers.admin.filters import StateFilter
from papers.admin.forms.venue import VenueForm
from papers.models import Venue
from papers.services.venues import create_venue, delete_venue, edit_venue, get_venue_values


@admin.register(Venue)
class VenueAdmin(EntityAdmin):
    form_class = VenueForm
    values_service = staticmethod(get_venue_values)
    create_service = staticmethod(create_venue)
    edit_service = staticmethod(edit_venue)
    delete_service = staticmethod(delete_venue)
    list_display = ["name", "full_name", "kind", "paper_list_link"]
    list_filter = [StateFilter, "kind"]
    ordering = ["name_key", "id"]
