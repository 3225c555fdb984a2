import os
from pathlib import Path

import pytest
from hypothesis import settings

from explicitscan import Pipeline
from explicitscan.training import Dataset
from tests import toy
from tests.films import make_film

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["EXPLICITSCAN_CACHE"] = str(tmp_path_factory.mktemp("features"))


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the labelled data is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def released():
    folder = Path(__file__).parents[2] / "shared" / "released"
    if not folder.is_dir():
        pytest.skip("the released samples are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def sample():
    return Path(__file__).parents[1] / "examples" / "sample.mp4"


@pytest.fixture
def pipe():
    """A pipeline without pretrained models. See `tests.toy`."""
    return toy.pipeline()


@pytest.fixture(scope="session")
def default_pipe():
    return Pipeline.from_pretrained()


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """12 s, with a toy fight from 2 to 6 s and a toy explosion from 8 to 10 s."""
    return make_film(tmp_path_factory.mktemp("film") / "film.mp4", 12, red=[(2, 6)], loud=[(8, 10)])


@pytest.fixture(scope="session")
def clips_csv(tmp_path_factory):
    """Two clips in each of 15 groups. Blue, which the toy head calls shooting, is labelled `swimming`."""
    folder = tmp_path_factory.mktemp("clips")
    rows = ["path,label,group"]
    for i in range(30):
        label = ("normal", "fight", "swimming")[i // 2 % 3]
        event = [(2 * (i % 3), 2 * (i % 3) + 2)]
        make_film(folder / f"{i}.mp4", 6 + i / 10, red=event * (label == "fight"), blue=event * (label == "swimming"))
        rows.append(f"{i}.mp4,{label},film {i // 2}")
    (folder / "clips.csv").write_text("\n".join(rows))
    return folder / "clips.csv"


@pytest.fixture
def dataset(clips_csv):
    return Dataset.from_csv(clips_csv)
