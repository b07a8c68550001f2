import pytest

from tests.support.stock import stock


@pytest.fixture
def stocked(home, clock):
    return stock(home, clock)
