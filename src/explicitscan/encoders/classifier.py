"""Someone else's image classifier, as a feature stream: one token a frame, with a probability for each category."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from explicitscan.encoders.base import Encoder, Parts
from explicitscan.encoders.framing import find_content, missed_shot, thumbnails
from explicitscan.errors import ExplicitScanError, ModelError, unknown
from explicitscan.hub import backbones
from explicitscan.media import Frame
from explicitscan.networks.precision import Device
from explicitscan.segmenter import Window

_BATCH = 8


class _FrameClassifier(Encoder[Window]):
    """Looks at a frame from each second, and at any shot that those miss."""

    def classify(self, images: np.ndarray) -> Tensor:
        """`(n, dim)` probabilities for `(n, height, width, 3)` uint8 RGB."""
        raise NotImplementedError

    def prepare(self, item: Window) -> list[Frame]:
        frames = item.frames
        if not frames:
            return []
        count = min(max(round(item.end - item.start), 1), len(frames))
        picks = [len(frames) * (2 * i + 1) // (2 * count) for i in range(count)]
        grays = [frame.gray for frame in frames]
        missed = missed_shot(thumbnails(grays, find_content(grays)), picks)
        return [frames[pick] for pick in sorted(picks if missed is None else [*picks, missed])]

    def times(self, item: Window, prepared: list[Frame]) -> list[float]:
        return [frame.time - item.start for frame in prepared]

    def forward(self, prepared: Sequence[list[Frame]]) -> list[Tensor]:
        answers = [torch.zeros(0, self.dim)]
        batch: list[np.ndarray] = []
        for image in (frame.rgb() for frames in prepared for frame in frames):
            # A file's frames can change size, and a batch can't.
            if batch and (len(batch) == _BATCH or image.shape != batch[0].shape):
                answers.append(self.classify(np.stack(batch)))
                batch = []
            batch.append(image)
        answers += [self.classify(np.stack(batch))] if batch else []
        return list(torch.cat(answers).split([len(frames) for frames in prepared]))


class ClassifierEncoder(_FrameClassifier):
    """An image classifier that transformers can load. It runs in float32, as its threshold was presumably chosen.

    Args:
        labels: For each category, the model's labels that mean it.
    """

    from_hub = True
    concurrent = True

    def __init__(
        self, model: str, *, labels: Mapping[str, Sequence[str]], device: Device = None, precision: str = "float32"
    ) -> None:
        super().__init__(model, device=device, precision="float32")
        self.labels = {category: list(names) for category, names in labels.items()}

    def settings(self) -> dict[str, Any]:
        return {"labels": self.labels}

    @property
    def dim(self) -> int:
        return len(self.labels)

    @property
    def parts(self) -> Parts:
        return {category: [index, index + 1] for index, category in enumerate(self.labels)}

    def check_labels(self) -> None:
        """Refuse a label that the model doesn't have. This needs only its configuration."""
        _ = self._columns

    @cached_property
    def _columns(self) -> list[list[int]]:
        """Each category's places among the model's outputs."""
        known: dict[str, str] = backbones.read_config(self.model).get("id2label") or {}
        if not known:
            raise ModelError(f"{self.model} is not an image classifier: its config.json names no labels.")
        return [sorted({i for name in names for i in self._find(name, known)}) for names in self.labels.values()]

    def _find(self, name: str, known: dict[str, str]) -> list[int]:
        # ImageNet's labels list their synonyms: "revolver, six-gun, six-shooter".
        synonyms = {int(i): [label.casefold(), *label.casefold().split(", ")] for i, label in known.items()}
        if found := [index for index, texts in synonyms.items() if name.strip().casefold() in texts]:
            return found
        choices = list(dict.fromkeys(text for texts in synonyms.values() for text in texts[1:]))
        raise ExplicitScanError(f"{self.model}: {unknown('label', name, choices)}")

    def build(self) -> tuple[Any, Any]:
        from transformers import AutoImageProcessor, AutoModelForImageClassification

        def build(folder: Path) -> tuple[Any, Any]:
            model = backbones.pretrained(AutoModelForImageClassification, folder).to(self.compute.device)
            return model, AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)

        return backbones.load(self.model, build)

    def classify(self, images: np.ndarray) -> Tensor:
        model, processor = self.network
        inputs = processor(images=list(images), input_data_format="channels_last", return_tensors="pt")
        logits = model(**inputs.to(self.compute.device)).logits.cpu()
        # The rule that transformers' own pipeline follows.
        if logits.shape[1] == 1 or model.config.problem_type == "multi_label_classification":
            return torch.stack([logits[:, places].amax(1).sigmoid() for places in self._columns], 1)
        return torch.stack([logits.softmax(1)[:, places].sum(1).clamp(max=1) for places in self._columns], 1)


class FunctionEncoder(_FrameClassifier):
    """A function from `(n, height, width, 3)` uint8 RGB to `n` probabilities.

    Args:
        key: Tells this function from any other. What a function does can't be read from it, so caches go by this.
    """

    default_model = "a function"
    dim = 1

    def __init__(self, category: str, function: Callable[[np.ndarray], Any], key: str) -> None:
        super().__init__(device="cpu", precision="float32")
        self.category, self._function, self._key = category, function, key

    @property
    def parts(self) -> Parts:
        return {self.category: [0, 1]}

    def identity(self) -> list[Any]:
        return [*super().identity(), self._key]

    def build(self) -> Callable[[np.ndarray], Any]:
        return self._function

    def classify(self, images: np.ndarray) -> Tensor:
        answer = self._function(images)
        try:
            values = answer.float() if isinstance(answer, Tensor) else torch.from_numpy(np.array(answer, np.float32))
            values = values.cpu().reshape(len(images), 1)
        except (TypeError, ValueError, RuntimeError) as error:
            fault = f"one number for each of its {len(images)} pictures"
            raise ModelError(f"The classifier for {self.category!r} must return {fault}: {error}") from error
        if not ((values >= 0) & (values <= 1)).all():
            fault = f"{values.min():g} to {values.max():g}"
            raise ModelError(f"The classifier for {self.category!r} must return probabilities, 0 to 1, not {fault}.")
        return values
