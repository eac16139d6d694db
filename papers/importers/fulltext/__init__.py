"""Importing full text: finding its paper, merging its chunks, and publishing it."""
