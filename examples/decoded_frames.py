"""Scan frames that you have decoded yourself: python decoded_frames.py film.mp4"""

import sys

import decord

from explicitscan import Clip, Pipeline

pipe = Pipeline.from_pretrained()

# A reader knows its own frame times, and is read only as far as the scan needs.
reader = decord.VideoReader(sys.argv[1])
report = pipe.scan(Clip(reader, audio=decord.AudioReader(sys.argv[1])), summarize=False)
print("decord:", [segment.category for segment in report.segments])

# An array of (frames, height, width, 3) needs its rate.
frames = reader[:].asnumpy()
report = pipe.scan(Clip(frames, fps=reader.get_avg_fps()), summarize=False)
print("NumPy:", [segment.category for segment in report.segments])
