import numpy as np
import pytest
import torch
import transformers

from explicitscan import Category, Clip, ExplicitScanError, Pipeline, Policy, Report, Rule
from explicitscan.export import FORMATS, redact, render
from explicitscan.training import Dataset, Example, Settings, finetune
from tests import toy
from tests.films import found, make_clip, make_film, pictures


def blueness(images):
    assert images.dtype == np.uint8 and images.shape[1:] == (48, 64, 3)
    return (images[..., 2].mean((1, 2)) > images[..., 1].mean((1, 2)) + 50) * 0.9


@pytest.fixture
def blue():
    return Category.from_classifier("blue", blueness, threshold=0.8, min_age=18)


@pytest.fixture
def folder(tmp_path):
    """A one-layer network in transformers' format, whose labels follow a picture's colour."""
    labels = {0: "red, crimson", 1: "grey", 2: "Blue"}
    config = transformers.ResNetConfig(
        embedding_size=3, hidden_sizes=[3], depths=[1], layer_type="basic", id2label=labels
    )
    model = transformers.ResNetForImageClassification(config).requires_grad_(False)
    for convolution in (module for module in model.modules() if isinstance(module, torch.nn.Conv2d)):
        convolution.weight.zero_()
    model.resnet.embedder.embedder.convolution.weight[:, :, 3, 3] = torch.eye(3)
    model.classifier[1].weight[:] = 20 * torch.tensor([[1.0, -1, 0], [0, 0, 0], [0, -1, 1]])
    model.classifier[1].bias[:] = torch.tensor([0.0, 4, 0])
    model.save_pretrained(tmp_path / "model")
    transformers.ConvNextImageProcessor(size={"shortest_edge": 32}, do_normalize=False).save_pretrained(
        tmp_path / "model"
    )
    return tmp_path / "model"


def load(folder, **options):
    return Pipeline.from_pretrained(folder, fusion=toy.Rules, **toy.stages() | options)


def test_a_function_reaches_the_rating_policy_exports_and_copy(pipe, blue, tmp_path):
    pipe = pipe.replace(categories=["fight", blue])
    pipe.scan(make_film(tmp_path / "film.mp4", 12, red=[(0, 2)], blue=[(6, 8)])).save(tmp_path / "report.json")
    report = Report.load(tmp_path / "report.json")
    assert found(report) == [("fight", 0, 2), ("blue", 6, 8)] and report.score("blue") == 0.9
    assert (report.rating.label, report.rating.min_age, report.rating.reasons) == ("NC-17", 18, ["Blue at 00:00:06."])
    assert Policy([Rule("block", min_age=18)]).decide(report).action == "block"
    assert all("blue" in render(report, name).lower() for name in FORMATS if name not in ("edl", "nfo"))
    assert redact(report, tmp_path / "copy.mp4").blurred == [(0, 2), (6, 8)]


def test_a_flash_between_the_sampled_frames_is_seen(pipe):
    frames = pictures(4)
    frames[10] = (0, 0, 255)
    category = Category.from_classifier("blue", lambda images: torch.as_tensor(images[:, 20, 20, 1] == 0))
    assert found(pipe.replace(categories=["fight", category]).scan(Clip(frames, 10))) == [("blue", 0, 2)]


def test_a_function_is_passed_again_to_reload(pipe, blue, tmp_path):
    pipe, clip = pipe.replace(categories=[blue]), make_clip(6, blue=[(2, 4)])
    pipe.save_pretrained(tmp_path)
    assert load(tmp_path, categories=[blue]).scan(clip) == pipe.scan(clip)
    with pytest.raises(ExplicitScanError, match=r"finds 'blue' with a function.*from_classifier"):
        load(tmp_path)


@pytest.mark.filterwarnings("ignore:Too few clips")
def test_corrections_to_a_classifier_survive_reloading(pipe, blue, tmp_path):
    clip = make_clip(4, blue=[(0, 4)])
    pipe = pipe.replace(categories=["fight", blue])
    finetune(pipe, Dataset([Example(clip, rejected=("blue",))]), settings=Settings(epochs=1)).save_pretrained(tmp_path)
    assert (found(pipe.scan(clip)), found(load(tmp_path, categories=[blue]).scan(clip))) == ([("blue", 0, 4)], [])


def test_another_function_is_never_taken_for_the_first(pipe):
    first, second = (pipe.replace(categories=[Category.from_classifier("x", lambda _: 0)]) for _ in range(2))
    assert first.fingerprint() != second.fingerprint()


def test_a_folder_serves_two_categories_in_one_run_and_reloads(pipe, folder, tmp_path):
    own = [Category.from_classifier(name, folder, labels=[label]) for name, label in (("a", "crimson"), ("b", "blue"))]
    pipe, clip = pipe.replace(categories=["riot", *own]), make_clip(12, red=[(0, 2)], blue=[(8, 10)])
    report = pipe.scan(clip)
    assert found(report) == [("a", 0, 2), ("b", 8, 10)] and report.rating.unrated == ["a", "b"]
    assert sum(str(folder) in model for model in report.models.values()) == 1
    pipe.save_pretrained(tmp_path / "saved")
    assert load(tmp_path / "saved").scan(clip) == report


def test_a_wrong_label_is_refused_at_once(pipe, folder):
    with pytest.raises(ExplicitScanError, match="Did you mean 'crimson'"):
        pipe.replace(categories=[Category.from_classifier("a", folder, labels=["crimsen"])])
    with pytest.raises(ExplicitScanError, match="say in `labels`"):
        Category.from_classifier("a", folder)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda n: np.zeros((n, 2)), "one number for each"),
        (lambda n: [7.5] * n, "0 to 1"),
        (lambda n: [np.nan] * n, "nan"),
    ],
)
def test_a_function_that_gives_no_probabilities_is_an_error(pipe, answer, message):
    pipe = pipe.replace(categories=[Category.from_classifier("x", lambda images: answer(len(images)))])
    with pytest.raises(ExplicitScanError, match=message):
        pipe.scan(make_clip(4))
