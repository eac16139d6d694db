"""The viewsets, one module for each resource."""
