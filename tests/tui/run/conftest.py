import pytest

from tests.support.script import Script


@pytest.fixture
def script(project):
    """Here the mock follows pushes, as GitHub does."""
    project.pull.remote = project.remote
    return Script(project)
