import pytest

from tests.support.services import Redis


@pytest.fixture
def database_url(postgres):
    with postgres.database(template="migrated") as url:
        yield url


@pytest.fixture
def redis():
    with Redis() as server:
        yield server
