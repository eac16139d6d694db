"""Rules for which value each field of a paper keeps. docs/importing.md states them."""
