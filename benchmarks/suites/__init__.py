"""One module of benchmark cases per part of the library."""
