"""Measurements. `python -m benchmarks` prints them all; docs/benchmarks.md gives the method."""
