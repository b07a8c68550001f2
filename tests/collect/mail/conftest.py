import pytest

from tests.support.mail import dovecot


@pytest.fixture
def imap():
    with dovecot() as server:
        yield server
