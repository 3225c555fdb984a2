"""The model card that is saved with a pipeline."""

import re
from typing import Any


def model_card(config: dict[str, Any]) -> str:
    """Describe a saved pipeline's configuration. It names no training file."""
    custom = [head["fusion"] for head in config["heads"] if head["custom"]]
    argument = f", fusion=[{', '.join(dict.fromkeys(custom))}]" if custom else ""
    lines = [
        "---\nlibrary_name: explicitscan\npipeline_tag: video-classification\ntags:\n- content-moderation\n---\n",
        "# An explicitscan pipeline\n",
        f"It checks video for: {_text(', '.join(config['categories']))}.\n",
        "```python\nfrom explicitscan import Pipeline\n",
        f'pipe = Pipeline.from_pretrained("folder or Hub id"{argument})\n```\n',
        "## Heads\n",
        "A later head corrects or replaces earlier ones in the categories that they share.\n",
        "| fusion | reads | categories and thresholds | origin |\n|---|---|---|---|",
    ]
    for head in config["heads"]:
        thresholds = ", ".join(f"{output['name']} {output['threshold']:.2f}" for output in head["outputs"])
        cells = (head["fusion"], ", ".join(head["streams"]), thresholds, head["origin"])
        lines.append(f"| {' | '.join(map(_text, cells))} |")
    lines.append("\n## Models\n")
    stages = config["streams"] | config["stages"]
    lines += [f"- {_text(role)}: {_text(stage['config']['model'])}" for role, stage in stages.items()]
    lines.append(
        "\n## Limits\n\nScores can be wrong, above all on footage unlike the training data. Measure it on yours with "
        "`explicitscan evaluate` before you rely on it. Ratings cover violence and language only.\n"
    )
    return "\n".join(lines)


def _text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&])", r"\\\1", " ".join(text.split()))
