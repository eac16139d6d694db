"""The Django admin. It passes form input to `papers.services`, and never saves a model itself."""
