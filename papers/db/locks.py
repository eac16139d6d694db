"""The lock that serializes writers."""

from django.db import connection

_WRITE_LOCK_KEY = 0x7061706572  # Any number that no other user of the database locks.


def acquire_write_lock() -> None:
    """Block until no other writer holds the lock, and hold it until the transaction ends.

    Call it before the transaction's first write. On SQLite, BEGIN IMMEDIATE does the same.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_WRITE_LOCK_KEY])
