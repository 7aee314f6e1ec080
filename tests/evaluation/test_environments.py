from importlib.metadata import PackageNotFoundError

from sst.evaluation import environments


def test_an_environment_can_be_made_where_pytorch_is_not_installed(tmp_path, monkeypatch):
    def absent(name):
        raise PackageNotFoundError(name)

    commands = []
    monkeypatch.setattr(environments, "version", absent)
    monkeypatch.setattr(environments, "run_command", commands.append)
    environments.create_venv(tmp_path, "a==1")
    assert commands[-1] == [
        environments.python_in(tmp_path),
        "-m",
        "pip",
        "install",
        "a==1",
        "torch",
    ]
