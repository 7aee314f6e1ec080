import pytest


@pytest.fixture(scope="session")
def trained(tmp_path_factory, speak):
    """The tiny Qwen3-ASR."""
    from tests.asr.trained_qwen import train

    return train(tmp_path_factory.mktemp("trained"), speak)


@pytest.fixture(scope="session")
def merged(trained, tmp_path_factory):
    from tests.remote.stand_in import merge

    return merge(trained, tmp_path_factory.mktemp("merged"))
