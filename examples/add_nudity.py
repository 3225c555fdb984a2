"""Add nudity with someone else's image classifier: python add_nudity.py film.mp4 owner/model LABEL ...

We ship no such classifier and have measured none. Measure yours with `explicitscan evaluate` before you rely on it.
"""

import sys

from explicitscan import Category, Pipeline, Policy, Rule

film, model, *labels = sys.argv[1:]
nudity = Category.from_classifier("nudity", model, labels=labels, threshold=0.5, min_age=18)
report = Pipeline.from_pretrained(categories=[nudity]).scan(film, summarize=False)

for segment in report.segments:
    if "nudity" in segment.categories:
        print(f"nudity from {segment.start:g} to {segment.end:g} s")
policy = Policy([Rule("block", ["nudity"]), Rule("review", min_age=13)], custom_categories=["nudity"])
print(f"{report.rating}: {policy.decide(report).action}")
