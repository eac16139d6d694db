"""Faults and real deployments. Each drill starts the servers it needs, whatever DATABASE_URL is."""
