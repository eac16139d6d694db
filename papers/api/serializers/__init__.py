"""Request and response serializers. Class names and docstrings are published in the schema."""
