"""The interface of a fusion head."""

import inspect
from typing import Any, ClassVar, Self

from torch import Tensor, nn

from explicitscan.features import Features

#: The logit of a window that holds nothing for a head to judge.
NOTHING = -30.0
#: The stream of the earlier heads' logits for a head's own categories, in its own order. A new category's is 0.
SCORES = "scores"
#: The stream of their logits for every category, each a part by its name.
ALL_SCORES = "all_scores"


class Fusion(nn.Module):
    """Turns a window's tokens into one logit for each category. Subclass it and write `forward`.

    Further constructor arguments are saved with it, and must be JSON values.

    Args:
        dims: The token length of `video`, `audio`, `text` and each stream that it asks for.
        num_categories: How many logits to give.
    """

    #: Further streams that it wants: any of the pipeline's by name, `scores` or `all_scores`.
    asks_for: ClassVar[tuple[str, ...]] = ()
    #: How many windows on each side it reads through `features.around`.
    context: int = 0

    _built_with: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        fusion = super().__new__(cls)
        vars(fusion)["_built_with"] = arguments, keywords
        return fusion

    def __init__(self, dims: dict[str, int], num_categories: int) -> None:
        super().__init__()
        self.dims = dict(dims)
        self.num_categories = num_categories

    def forward(self, features: Features) -> Tensor:
        """Logits, `(batch, num_categories)`."""
        raise NotImplementedError(f"{type(self).__name__} must define forward(features).")

    def options(self) -> dict[str, Any]:
        """The further constructor arguments that rebuild this head. By default, those that it was built with."""
        signature = inspect.signature(type(self).__init__)
        arguments, keywords = self._built_with
        options: dict[str, Any] = {}
        for name, value in signature.bind(self, *arguments, **keywords).arguments.items():
            options |= value if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD else {name: value}
        given = list(signature.parameters)[:3]
        return {name: value for name, value in options.items() if name not in (*given, "dims", "num_categories")}

    def penalty(self) -> Tensor | float:
        """A term that training adds to the loss, such as one that holds weights near where they started."""
        return 0.0
