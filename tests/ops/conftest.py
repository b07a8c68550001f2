import pytest

from tests.collect.conftest import installation  # noqa: F401
from tests.support.s3 import s3_bucket


@pytest.fixture
def bucket(monkeypatch):
    with s3_bucket() as (url, environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield url
