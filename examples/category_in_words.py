"""Add a category with no training, and keep it: python category_in_words.py film.mp4 out"""

import sys

from explicitscan import Category, Pipeline

fire = Category(
    "fire",
    descriptions=["a building on fire", "flames and thick smoke"],
    counter_examples=["a sunset", "city lights at night"],
)
film, folder = sys.argv[1:]
Pipeline.from_pretrained(categories=[fire]).save_pretrained(folder)

for segment in Pipeline.from_pretrained(folder).scan(film, summarize=False).segments:
    if "fire" in segment.categories:
        print(f"fire from {segment.start:g} to {segment.end:g} s, uncalibrated score {segment.score:.2f}")
