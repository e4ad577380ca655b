import os

import pytest

# Test processes share the cores, so BLAS threads would only get in each other's way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the validity suite at full length")


@pytest.fixture
def effort(request):
    """By how much a validity test multiplies its number of random cases."""
    return 20 if request.config.getoption("--long") else 1
