import pytest

from tests.support.board import Board


@pytest.fixture
def board(installation, server, clock):
    return Board(installation, server, clock)
