"""The unit of work: change tracking, denormalized columns and the change log."""
