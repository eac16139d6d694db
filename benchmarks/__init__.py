"""Measurements of the running product. `make bench` runs `benchmarks.run`."""
