"""Arguments that several commands share."""

import argparse
import runpy
from importlib import import_module
from typing import TYPE_CHECKING, Any

from explicitscan.errors import ExplicitScanError, unknown

if TYPE_CHECKING:
    from explicitscan.pipeline import Pipeline
    from explicitscan.policy import Policy

FORMAT_NAMES = "json, html, csv, vtt, edl, mcf, nfo, otio or rekognition"


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def format_name(text: str) -> str:
    from explicitscan.export import FORMATS

    if text.lower() not in FORMATS:
        raise argparse.ArgumentTypeError(str(unknown("format", text, FORMATS)))
    return text.lower()


def add_model_options(parser: argparse.ArgumentParser, fusion_help: str = "a saved custom head's class") -> None:
    parser.add_argument("--model", help="a saved pipeline's folder or Hub id (default: the shipped one)")
    parser.add_argument("--fusion", action="append", default=[], metavar="FILE.py:CLASS", help=fusion_help)
    parser.add_argument("--device", help="such as cpu or cuda (default: a GPU if there is one)")


def pair(text: str) -> tuple[str, float]:
    """`fight=0.7`."""
    name, _, value = text.rpartition("=")
    try:
        if name.strip():
            return name.strip(), float(value.replace(",", "."))
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"write a category, = and a number, not {text!r}")


def add_sensitivity_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sensitivity", type=str.lower, choices=["low", "normal", "high"], help="how readily to flag")
    parser.add_argument(
        "--threshold",
        type=pair,
        action="append",
        default=[],
        metavar="NAME=SCORE",
        help="the score at which one category is flagged, such as fight=0.7; may be repeated",
    )


def add_policy_option(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument("--policy", metavar="TOML", required=required, help="exit with 4 for review and 5 for block")


def add_rating_option(parser: argparse.ArgumentParser, default: str = "each report's own") -> None:
    choices = ["mpa", "tv", "bbfc"]
    parser.add_argument("--rating", type=str.lower, choices=choices, help=f"the rating system (default: {default})")


def add_skip_target_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", metavar="RATING", help="for edl and mcf: leave in what this allows, such as PG")


def load_policy(options: argparse.Namespace) -> "Policy | None":
    from explicitscan.policy import Policy

    return Policy.load(options.policy) if options.policy else None


def load_pipeline(options: argparse.Namespace, **more: Any) -> "Pipeline":
    from explicitscan.pipeline import Pipeline

    more |= {"sensitivity": vars(options).get("sensitivity"), "thresholds": dict(vars(options).get("threshold", ()))}
    given = {key: value for key, value in {"device": options.device, **more}.items() if value is not None}
    if getattr(options, "paper", False):
        return Pipeline.paper(**given)
    classes = [fusion_class(name) for name in options.fusion] if options.model else None
    return Pipeline.from_pretrained(options.model, fusion=classes or None, **given)


def fusion_class(name: str) -> Any:
    """A built-in fusion by name, or a class that the user points to as `file.py:Class` or `module:Class`."""
    from explicitscan.fusion import FUSIONS, Fusion

    if ":" not in name:
        if name not in FUSIONS:
            raise unknown("fusion", name, [*FUSIONS, "FILE.py:CLASS"])
        return FUSIONS[name]
    where, _, attribute = name.rpartition(":")
    try:
        found = (runpy.run_path(where) if where.endswith(".py") else vars(import_module(where))).get(attribute)
    except (ImportError, OSError, SyntaxError) as error:
        raise ExplicitScanError(f"Can't import {where}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Fusion)):
        raise ExplicitScanError(f"{where} has no Fusion subclass named {attribute}.")
    return found
