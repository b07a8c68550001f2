import pytest

from tests.support.portal import QUICK


@pytest.fixture
def installation(make_installation, clock):
    return make_installation(clock=clock, **QUICK)
