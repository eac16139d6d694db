"""Bibliographic value types and rules. This package does not import Django."""
