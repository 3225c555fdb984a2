import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from explicitscan import ExplicitScanError
from explicitscan.training import Dataset, Example

CLEAN = 'path,label,group,start,end\ncafé.mp4,"fight;riot",a,1.5,62\nsub/b.mp4,normal,b,,\n'


@pytest.fixture
def read(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("café.mp4", "sub/b.mp4"):
        (tmp_path / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "clips.csv").write_bytes(text.encode(encoding))
        return Dataset.from_csv(tmp_path / "clips.csv").examples

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("é", "e\u0301"), "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", ";").replace("1.5", "1,5"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("My clips,,,,\n,,,,\n" + CLEAN + ",,,,\n\n", "utf-8"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "utf-8"),
        (CLEAN.replace(",", ", ").replace("path", "Path").replace("fight", "Fight ").replace("/", "\\"), "utf-8"),
        (CLEAN.replace("café", "/since/moved/café"), "utf-8"),
        (CLEAN.replace("62", "1:02").replace("1.5", "0:00:01.5"), "utf-8"),
    ],
)
def test_a_csv_as_people_save_it(read, tmp_path, text, encoding):
    expected = [
        Example(tmp_path / "café.mp4", ("fight", "riot"), "a", 1.5, 62),
        Example(tmp_path / "sub/b.mp4", (), "b"),
    ]
    assert read(text, encoding) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sub/b", "gone", "line 3: there is no file"),
        ("normal", "", "line 3: the label is empty"),
        ("62", "soon", "line 2: 'soon' is not a time"),
        ("62", "1", "line 2: the end"),
        ("62", '"1,200"', "line 2: '1,200' could be"),
        ("1.5,62", '"1,5",1.200', "line 2: '1.200' could be 1.200 or 1200"),
        ("riot", "normal", "line 2: a clip can't be both"),
        ("group", "groups", "should it be 'group'"),
        ("label", "class", "needs a header"),
    ],
)
def test_a_bad_row_is_named_by_its_line(read, old, new, message):
    with pytest.raises(ExplicitScanError, match=message):
        read(CLEAN.replace(old, new))


@given(st.text(st.sampled_from('path,label;\t"\n\r.1:a\0é')))
def test_any_text_gives_clips_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("path,label,end\n" + text)
    with pytest.raises(ExplicitScanError, match=r"any\.csv"):
        Dataset.from_csv(path)


def test_a_folder_for_each_label(tmp_path):
    for name in ("Car accident/a.mp4", "normal/deep/b.mkv", "normal/b.srt", "normal/.DS_Store"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [(e.source.name, e.labels) for e in Dataset.load(tmp_path)] == [("a.mp4", ("car_accident",)), ("b.mkv", ())]


def test_the_xd_violence_layout(tmp_path):
    names = ["Film.2001__#00-01-00_00-02-00_label_B2-G-0", "Film.2001__#00-05-00_00-06-00_label_A"]
    for name in names:
        (tmp_path / f"{name}.mp4").touch()
    (tmp_path / "annotations.txt").write_text(f"{names[0]} 24 48 120 240\n")
    violent, normal = Dataset.load(tmp_path, tmp_path / "annotations.txt")
    assert (violent.labels, violent.events, violent.end) == (("shooting", "explosion"), ((1, 2), (5, 10)), math.inf)
    assert (normal.labels, normal.group, violent.group) == ((), "Film.2001", "Film.2001")


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 30), st.booleans()), min_size=8), st.integers(0, 9))
def test_a_split_never_divides_a_group_or_a_file(rows, seed):
    dataset = Dataset(Example(f"{file}.mp4", ("fight",) * violent, f"g{group}") for file, group, violent in rows)
    try:
        train, test = dataset.split(0.3, seed)
    except ExplicitScanError:
        assume(False)
    assert len(train) + len(test) == len(dataset) and train.labels == dataset.labels
    assert not {key for e in train for key in (e.group, e.source)} & {key for e in test for key in (e.group, e.source)}
    assert dataset.split(0.3, seed)[1].examples == test.examples


def test_a_split_holds_back_its_share_of_each_label():
    test = Dataset(Example(f"{i}.mp4", ("fight",) * (i < 20)) for i in range(100)).split(0.2)[1]
    assert repr(test) == "Dataset(20 clips: 4 fight, 16 normal)"
