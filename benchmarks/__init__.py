"""Timings beside the fastest peer or a stated baseline. Run ``python -m benchmarks``."""
