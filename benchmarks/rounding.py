"""What the default arithmetic costs in recall, against float32: python -m benchmarks.rounding

It is the measure of `benchmarks.long_footage`. The heads are trained once, in float32, and judge both: training them
again would move recall by more than the arithmetic does.
"""

import numpy as np

from benchmarks.long_footage import EVENTS, HEADER, Footage, Measure, heads_by_fold
from recipes.build import Recipe, arguments
from recipes.material import Material

# A single false alarm decides the threshold at any one rate, so its neighbours show how much that is chance.
_RATES = (2, 3, 4, 5, 6, 8)


def compare(exact: Material, rounded: Material) -> None:
    recipe, found = Recipe(exact), []
    heads = heads_by_fold(recipe)
    print(HEADER, flush=True)
    for material in (exact, rounded):
        measure, name = Measure(Footage(recipe, material), heads), material.pipe.video_encoder.compute
        print(measure.row(f"{name}, `normal`", measure.pipes), flush=True)
        for rate in _RATES:
            print(measure.row(f"{name}, at most {rate} an hour", measure.shifted(measure.shift_for(rate))), flush=True)
        found.append(measure.overlaps(measure.pipes))
    for source in EVENTS:
        before, after = (np.array(overlaps[source]) > 0 for overlaps in found)
        lost, gained = np.count_nonzero(before & ~after), np.count_nonzero(after & ~before)
        print(f"Of {len(before)} events from {source} at `normal`, rounding loses {lost} and gains {gained}.")


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    compare(Material(options.data, options.work, "float32"), Material(options.data, options.work))
