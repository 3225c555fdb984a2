import pytest

from explicitscan import Pipeline
from explicitscan.cli import main
from tests import toy


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    load = Pipeline.from_pretrained

    def toy_pipeline(name, fusion, **options):
        return load(name, fusion=[toy.Rules, *(fusion or ())], **toy.stages()) if name else toy.pipeline(**options)

    monkeypatch.setattr(Pipeline, "from_pretrained", toy_pipeline)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run
