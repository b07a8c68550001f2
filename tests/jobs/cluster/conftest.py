import pytest

from tests.support.s3 import s3_bucket
from tests.support.services import Redis


@pytest.fixture
def database_url(postgres):
    with postgres.database(template="migrated") as url:
        yield url


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture
def bucket(monkeypatch):
    with s3_bucket() as (url, environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield url
