"""What every stage with a pretrained model has in common."""

import logging
import time
from functools import cached_property
from typing import Any, ClassVar

from explicitscan.hub import backbones
from explicitscan.networks.precision import Compute, Device

_log = logging.getLogger(__name__)


class ModelStage:
    """A stage with a pretrained model, which loads on first use.

    Args:
        model: A Hugging Face Hub id or a folder.
        device: Where to run. By default a GPU if there is one.
        precision: `auto` picks the fastest that the hardware does well. Or `int8`, `bfloat16`, `float16`, `float32`.
    """

    default_model: ClassVar[str]
    #: Goes up whenever the same input would give other output. Heads and caches record it.
    version: ClassVar[int] = 1
    #: Whether `model` is a Hub id or a folder. A stage of your own may mean anything by it.
    from_hub: ClassVar[bool] = False

    def __init__(self, model: str | None = None, *, device: Device = None, precision: str = "auto") -> None:
        self.model = str(model or self.default_model)
        self.precision = precision
        self.compute = Compute.choose(device, precision)
        self._network: backbones.Lazy[Any] = backbones.Lazy()

    def build(self) -> Any:
        """Load the model."""
        raise NotImplementedError

    def download(self) -> None:
        """Fetch all that any later use of the model needs, and check that it loads."""
        self.build()
        if self.from_hub:
            backbones.fetch_towers(self.model)

    @property
    def network(self) -> Any:
        """The loaded model."""
        return self._network.get(self._load)

    def _load(self) -> Any:
        start = time.perf_counter()
        network = self.build()
        _log.info("Loaded %s (%s) in %.1f s", self.model, self.compute, time.perf_counter() - start)
        return network

    def warm_up(self) -> None:
        """Load all that any later use of the stage needs."""
        if type(self).build is not ModelStage.build:
            _ = self.network

    @cached_property
    def revision(self) -> str | None:
        """The Hub commit that the model comes from, if it comes from the Hub."""
        return backbones.revision(self.model) if self.from_hub else None

    def settings(self) -> dict[str, Any]:
        """The arguments, other than the model, that change what the stage gives."""
        return {}

    def config(self) -> dict[str, Any]:
        """The arguments that rebuild this stage."""
        return {"model": self.model, "precision": self.precision, **self.settings()}

    def signature(self) -> dict[str, Any]:
        """Stages with equal signatures and revisions give interchangeable output."""
        return {"model": backbones.without_revision(self.model), "version": self.version, **self.settings()}

    def identity(self) -> list[Any]:
        """Everything that decides its output, for the keys of caches and batches."""
        return [type(self).__qualname__, self.config() | self.signature(), self.revision]
