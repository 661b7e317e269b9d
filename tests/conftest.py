import pytest
from support.runner import Torchup
from support.server import Index


@pytest.fixture
def serve():
    """Starts index servers, and stops them after the test."""
    started = []

    def start(**options):
        started.append(Index(**options))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def index(serve):
    return serve()


@pytest.fixture
def tu(tmp_path, index):
    return Torchup(tmp_path, index.url)


@pytest.fixture
def each(tu):
    return tu
