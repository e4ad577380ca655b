"""Contours given by a formula."""
