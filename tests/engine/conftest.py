import pytest


@pytest.fixture(scope="session")
def quick(quick):
    """Without the scene network, which these small runs would spend most of their time on."""
    return [*quick, "MODEL.DENSE.SCENE", ""]
