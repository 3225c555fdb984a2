"""The shipped fusion: picture and sound judged together, over neighbouring seconds."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from explicitscan.categories import CROWD, HEARD, NOISY, PHYSICAL
from explicitscan.features import Features, Tokens
from explicitscan.fusion.base import ALL_SCORES, NOTHING, Fusion

AUDIBLE = [PHYSICAL.index("shooting"), PHYSICAL.index("explosion")]
#: The earlier scores that it reads: those of the picture, and then those of the sound.
SEEN = (*PHYSICAL, NOISY, CROWD)
JOINED = (*SEEN, *HEARD)


class Smoothing(nn.Module):
    """A learnt mean of each column over a window's neighbours, the same looking forward as back."""

    def __init__(self, columns: int, reach: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(-torch.arange(reach + 1.0)[:, None].repeat(1, columns))
        # A neighbour counts as at most this far below, so that a cut to another shot doesn't wipe an event out.
        self.most_doubt = nn.Parameter(torch.full((columns,), 4.0))

    def forward(self, near: Tokens) -> Tensor:
        own = near.tokens[:, len(self.weights) - 1, None]
        weights = torch.cat([self.weights[1:].flip(0), self.weights]).exp() * near.mask[..., None]
        return (torch.maximum(near.tokens, own - self.most_doubt) * weights).sum(1) / weights.sum(1)


class ContextFusion(Fusion):
    """Joins the earlier heads' scores for the six physical categories.

    The picture can show any of them. A bang adds to shooting or explosion, by more the more the picture agrees, and
    by less if the picture explains it. Every weight is learnt, but there are few, since a freer head learns its
    sources' settings instead.
    """

    asks_for = (ALL_SCORES,)
    context = 2

    def __init__(self, dims: dict[str, int], num_categories: int) -> None:
        super().__init__(dims, num_categories)
        # Harmless captions fit any crowd well, so all crowds score low for a fight, those that fight included.
        self.crowded = nn.Parameter(torch.tensor(3.5))
        self.smoothing = Smoothing(num_categories, self.context)
        self.gain = nn.Parameter(torch.ones(num_categories))
        self.bias = nn.Parameter(torch.zeros(num_categories))
        # For shooting and explosion: the bang, the bangs around it, and its being of that kind.
        self.hearing = nn.Parameter(torch.tensor([1.0, 0.0, 1.0])[:, None].repeat(1, len(AUDIBLE)))
        # What it gains from a picture of that category, from any picture, and from none.
        self.support = nn.Parameter(torch.tensor([2.0, 0.0, 0.0])[:, None].repeat(1, len(AUDIBLE)))
        self.explained = nn.Parameter(torch.full((len(AUDIBLE),), 4.0))

    def forward(self, features: Features) -> Tensor:
        scores = features[ALL_SCORES]
        seen, heard = features["video"].present[:, None], features["audio"].present[:, None]
        picture = torch.cat([scores.part(name).mean() for name in PHYSICAL], 1)
        crowded = self.crowded * torch.sigmoid(2 * scores.part(CROWD).mean())
        picture = picture.index_add(1, torch.tensor([PHYSICAL.index("fight")]), crowded)
        bang, shot = (scores.part(name).mean() for name in HEARD)
        near = features.around(picture, self.context)
        logits = torch.where(seen, self.smoothing(near) * self.gain + self.bias, NOTHING)

        # The likelier kind takes the whole bang, so that doubt between the two can't hide it.
        kinds = -F.relu(torch.cat([-shot, shot], 1))
        around = features.around(F.softplus(bang), self.context).mean()
        sound = self.hearing[0] * bang + self.hearing[1] * around + self.hearing[2] * kinds
        in_view = torch.sigmoid(near.max() / 2)[:, AUDIBLE]
        noisy = features.around(scores.part(NOISY).mean(), self.context).max().sigmoid()
        pictured = self.support[0] * in_view + self.support[1] - self.explained * noisy
        sound = torch.where(heard, sound + torch.where(seen, pictured, self.support[2]), NOTHING)
        return logits.index_copy(1, torch.tensor(AUDIBLE), torch.logaddexp(logits[:, AUDIBLE], sound))
