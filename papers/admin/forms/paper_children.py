from django import forms

from papers.admin.forms.base import EditForm
from papers.models import Chunk, Citation, Review


class ChunkForm(EditForm):
    class Meta(EditForm.Meta):
        model = Chunk
        fields = ["section", "text", "excerpt"]
        labels = {"excerpt": "This is only an excerpt"}
        help_texts = {"section": "Headings, outermost first, joined by “ ::: ”.", "excerpt": ""}
        widgets = {"text": forms.Textarea}


class ReviewForm(EditForm):
    class Meta(EditForm.Meta):
        model = Review
        fields = ["kind", "title", "reviewer", "text"]
        fields += ["rating", "rating_label", "confidence", "confidence_label"]
        help_texts = {"kind": "review, meta-review, decision or comment."}
        widgets = {"text": forms.Textarea}


class ReferenceForm(EditForm):
    class Meta(EditForm.Meta):
        model = Citation
        fields = ["text", "title", "year", "value", "scheme"]
        labels = {"text": "As printed", "value": "Identifier", "scheme": "Its scheme"}
        help_texts = {
            "text": "",
            "value": "It links the reference to the paper that has it.",
            "scheme": "Such as doi or arxiv. Those two are recognised.",
        }
        widgets = {"text": forms.Textarea({"rows": 3})}
