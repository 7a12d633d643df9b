import pytest
from support.dashboard import Board

from jumpseat.fleet import supervisor


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(supervisor, "_TICK_SECONDS", 0.05)


@pytest.fixture
def board(tmp_path):
    with Board(tmp_path) as board:
        yield board


@pytest.fixture
def client(board):
    return board.client()
