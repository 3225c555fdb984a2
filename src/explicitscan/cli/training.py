"""`explicitscan finetune`, `evaluate` and `compare`."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from explicitscan.categories import Category
from explicitscan.cli import options as shared
from explicitscan.cli.printing import OK, say
from explicitscan.errors import unknown

if TYPE_CHECKING:
    from explicitscan.training import Settings


def add_commands(commands: Any) -> None:
    parser = _add(commands, "finetune", "train a head on your own clips", trains=True)
    shared.add_model_options(parser, "the head to train: concatenation, unified, combinatorial or your own class")
    parser.add_argument("-o", "--output", metavar="FOLDER", required=True, help="where to save the new pipeline")
    parser.add_argument("--modalities", type=shared.names, default=["video", "audio", "text"], metavar="A,B")
    parser.add_argument(
        "--min-age",
        type=shared.pair,
        action="append",
        default=[],
        metavar="LABEL=AGE",
        help="the least rating for a file in which a label of your own is found, such as stabbing=17",
    )
    parser.set_defaults(run=finetune)

    parser = _add(commands, "evaluate", "measure a pipeline on labelled clips", trains=False)
    shared.add_model_options(parser)
    shared.add_sensitivity_options(parser)
    parser.add_argument("--annotations", metavar="FILE", help="XD-Violence's labelled frames")
    parser.add_argument("-o", "--output", metavar="FOLDER", help="where to write the figures and plots")
    parser.set_defaults(run=evaluate)

    parser = _add(commands, "compare", "print the paper's two tables for a dataset", trains=True)
    shared.add_model_options(parser, "a head of your own to put beside the paper's three; may be repeated")
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="how many times to repeat (default: 3)")
    parser.add_argument("--test", type=float, default=0.2, help="the share of clips to test on (default: 0.2)")
    parser.set_defaults(run=compare)


def _add(commands: Any, name: str, help: str, trains: bool) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=help)
    parser.add_argument(
        "dataset", metavar="DATASET", help="a CSV, reviewed reports, a folder for each label, or XD-Violence's videos"
    )
    parser.add_argument("--cache", metavar="FOLDER", help="where features are kept")
    if trains:
        parser.add_argument("--paper", action="store_true", help="use the paper's backbones and 60 s clips")
        parser.add_argument(
            "--end-to-end", action="store_true", help="train the backbones too, with the paper's settings"
        )
        parser.add_argument("--epochs", type=int)
        parser.add_argument("--seed", type=int, default=0)
    return parser


def _settings(options: argparse.Namespace) -> "Settings":
    from explicitscan.training import PAPER, Settings

    settings = PAPER if options.end_to_end else Settings()
    return settings if options.epochs is None else replace(settings, epochs=options.epochs)


def finetune(options: argparse.Namespace) -> int:
    from explicitscan import training
    from explicitscan.hub.saved import FolderWriter

    dataset = training.Dataset.load(options.dataset)
    ages = [Category(name, min_age=int(age) if age.is_integer() else age) for name, age in options.min_age]
    if strangers := [category.name for category in ages if category.name not in dataset.labels]:
        raise unknown("label", strangers[0], dataset.labels)
    FolderWriter(options.output)  # A folder that can't be used is reported before the training, not after.
    say(repr(dataset))
    tuned = training.finetune(
        shared.load_pipeline(options),
        dataset,
        fusion=shared.fusion_class(options.fusion[-1]) if options.fusion else None,
        modalities=options.modalities,
        settings=_settings(options),
        seed=options.seed,
        cache=options.cache,
    )
    tuned.replace(categories=ages).save_pretrained(options.output)
    thresholds = ", ".join(f"{name} {value:.2f}" for name, value in tuned.heads[-1].thresholds.items())
    say(tuned.heads[-1].origin, f"Thresholds: {thresholds}.", f"Saved. Use it with --model {options.output}")
    return OK


def evaluate(options: argparse.Namespace) -> int:
    from explicitscan import training

    dataset = training.Dataset.load(options.dataset, options.annotations)
    result = training.evaluate(shared.load_pipeline(options), dataset, cache=options.cache)
    print(result)
    if options.output:
        result.save(options.output)
    return OK


def compare(options: argparse.Namespace) -> int:
    from explicitscan import training

    dataset, pipe = training.Dataset.load(options.dataset), shared.load_pipeline(options)
    passed = {name: getattr(options, name) for name in ("seeds", "seed", "test", "cache")}
    fusions = {name.rpartition(":")[2]: shared.fusion_class(name) for name in options.fusion}
    print(training.compare(pipe, dataset, fusions=fusions, settings=_settings(options), **passed))
    return OK
