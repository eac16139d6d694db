"""Keeping private and withheld values out of the public catalogue."""
