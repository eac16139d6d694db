"""The queue of likely duplicates. docs/duplicates.md describes how they are found and ranked."""

from papers.duplicates.queue import find_duplicates
from papers.duplicates.verdicts import get_different_pairs, mark_different, reopen

__all__ = ["find_duplicates", "get_different_pairs", "mark_different", "reopen"]
