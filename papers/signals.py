"""Signals that the write path sends."""

from django.dispatch import Signal

# Sent after each commit that added to the change log, with `bulk` true during a long job.
changes_committed = Signal()
