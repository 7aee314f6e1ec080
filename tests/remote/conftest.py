import pytest

from tests.mt import tiny_llm
from tests.remote.stand_in import Translating


@pytest.fixture
def llm(monkeypatch):
    """A translator's server."""
    monkeypatch.setattr("sst.cascade.outage._BETWEEN_ATTEMPTS_S", 0.02)
    monkeypatch.delenv("SST_MT_API_KEY", raising=False)
    server = Translating(tiny_llm.translator())
    yield server
    server.kill()
