import pytest


@pytest.fixture
def project(project):
    """Its GitHub follows pushes."""
    project.pull.remote = project.remote
    return project
