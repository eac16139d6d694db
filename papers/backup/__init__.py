"""Backup, restore and verification of a catalogue."""
