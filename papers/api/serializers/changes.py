from papers.api.serializers.base import RowSerializer
from papers.api.serializers.fields import ChoiceField, IntegerField, StringField
from papers.db.bulk import Row
from papers.models import Change
from papers.models.change import EntityType


class ChangeSerializer(RowSerializer):
    page_fields = {"latest": IntegerField(help_text="The highest `seq` in the log.")}

    type = ChoiceField(EntityType.values)
    id = IntegerField()
    action = ChoiceField(["created", "updated", "deleted", "merged"])
    at = StringField()

    class Meta:
        model = Change
        fields = ("seq", "type", "id", "action", "merged_into", "at")
        help_texts = {"seq": "Increases in commit order, with gaps."}

    def get_computed_values(self, row: Row) -> Row:
        return {"id": row["entry_id"], "action": row["announced"]}
