"""Numerical tools that know nothing of possibility."""
