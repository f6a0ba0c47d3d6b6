import pytest

from edge_app.vision.bundle import load_bundle


@pytest.fixture(scope="session")
def bundle():
    return load_bundle()
