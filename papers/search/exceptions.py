class SearchUnavailable(Exception):
    """Search is temporarily unavailable. The message is safe to display, with status 503."""


class InvalidQuery(ValueError):
    """A query exceeds a limit, or a cursor is invalid. The message is safe to display."""


class InvalidIndexError(Exception):
    """The index is missing or damaged, or belongs to another database or layout."""


class LockTimeout(Exception):
    """An index lock was not acquired within the timeout."""
