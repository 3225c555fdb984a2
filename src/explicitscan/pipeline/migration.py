"""An earlier release's saved configuration, in today's format. Its weights files are read as they are."""

from typing import Any

# What format 1 left unsaid.
_VIDEO_PARTS: dict[str, Any] = {"appearance": [0, -16], "main": [-16, -15], "moving": [-15, -14], "motion": [-14, None]}
_RENAMED = {"PictureFusion": "PictureProbe", "PooledFusion": "PooledProbe", "PromptFusion": "PromptProbe"}
_WITH_CAPTIONS = ("PictureFusion", "PromptFusion", "ViolenceFusion")
_REVISIONS = {
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
}


def migrate(config: dict[str, Any], version: int) -> dict[str, Any]:
    return _from_1(config) if version == 1 else config


def _from_1(config: dict[str, Any]) -> dict[str, Any]:
    stages = dict(config["stages"])
    streams = {name: stages.pop(f"{name}_encoder") for name in ("video", "audio", "text")}
    heads = [_head_from_1(head, streams, config["segmenter"]["window"]) for head in config["heads"]]
    # Lone peaks were doubted after every head, in the categories for which the last to start afresh said so.
    doubted = {
        name: name in head["sustained"] for head in config["heads"] if not head["adds"] for name in head["thresholds"]
    }
    outputs = {output["name"]: output for head in heads for output in head["outputs"]}
    if lone := [outputs[name] | {"scale": 1.0, "shift": 0.0} for name in doubted if doubted[name]]:
        heads.append(
            {
                "fusion": "LonePeakProbe",
                "custom": False,
                "dims": {"scores": len(lone)},
                "options": {},
                "weights": None,
                "outputs": lone,
                "streams": _scores([output["name"] for output in lone]),
                "window": config["segmenter"]["window"],
                "step": None,
                "second_look": {},
                "origin": "Shipped. Doubts a lone peak in the categories that seldom last only one window.",
            }
        )
    return config | {"sensitivity": "normal", "thresholds": {}, "streams": streams, "stages": stages, "heads": heads}


def _head_from_1(head: dict[str, Any], stages: dict[str, Any], window: float) -> dict[str, Any]:
    fusion, names, calibration = head["fusion"], list(head["thresholds"]), head["calibration"] or {}
    dims, options = dict(head["dims"]), dict(head["options"])
    streams = {}
    for name, signature in head["encoders"].items():
        built_in = not stages[name]["custom"]
        parts = _VIDEO_PARTS if name == "video" and (stages[name]["class"] == "VideoEncoder" or not built_in) else {}
        streams[name] = signature | {
            "revision": _REVISIONS.get(signature["model"]) if built_in else None,
            "parts": parts,
        }
    if not head["custom"]:
        options |= {"width": dims["video"] + _VIDEO_PARTS["appearance"][1]} if fusion in _WITH_CAPTIONS else {}
        fusion = (
            "CorrectionFusion" if (fusion, head["adds"]) == ("LinearFusion", True) else _RENAMED.get(fusion, fusion)
        )
    if head["adds"]:
        dims["scores"] = len(names)
        streams |= _scores(names)
    # Fine-tuning claimed every label as calibrated, but recorded a calibration only for those that were.
    trusted = names if head["origin"].startswith(("Shipped", "Remembers")) else calibration
    outputs = [
        {"name": name, "threshold": threshold, "calibrated": name in trusted and name not in head["uncalibrated"]}
        | dict(zip(("scale", "shift"), calibration.get(name, (1.0, 0.0)), strict=True))
        for name, threshold in head["thresholds"].items()
    ]
    any_window = set(head["encoders"]) == {"text"} or fusion == "PromptProbe"
    return {key: head[key] for key in ("custom", "weights", "origin")} | {
        "fusion": fusion,
        "dims": dims,
        "options": options,
        "outputs": outputs,
        "streams": streams,
        "window": None if any_window else window,
        "step": None,
        "second_look": {},
    }


def _scores(names: list[str]) -> dict[str, Any]:
    return {"scores": {"parts": {name: [index, index + 1] for index, name in enumerate(names)}}}
