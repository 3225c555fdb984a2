"""Reading SubRip, WebVTT and their kin as loosely as players do.

pysubs2 takes any line with two exact timestamps for a cue's times. So it joins a loosely timed cue to the one before,
and drops a line of text that has two timing tags.
"""

import re

from pysubs2 import SSAEvent

UNTIMED_MS = 3000
TIMING_TAG = re.compile(r"<\d+(?::\d+){1,2}[.,]\d+>")

_TIME = r"-?\d{1,9}(?: ?[:;.,] ?\d{1,9}){0,3}"
_CLOCK = r"\d{1,3}:\d\d?:\d\d?[.,]\d{1,9}"
_ARROW = r"[-\u2013\u2014=][-\u2013\u2014= ]{0,4}(?:>|&gt;)|\u2192"
_TIMINGS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:\d+\s+(?=\d+:))?(?P<start>{_TIME})\s*(?:{_ARROW})\s*(?P<end>{_TIME})?(?P<rest>\s.*|)",
        # SubViewer and YouTube's SBV have a comma for the arrow.
        rf"(?P<start>{_CLOCK})[^\w<]+(?P<end>{_CLOCK})(?P<rest>\s.*|)",
    )
]
_SETTING = re.compile(r"(?<!\S)(?:[XY][12]|align|line|position|region|size|vertical|[ADLST]):\S+")
_STYLE_TAG = re.compile(r"< *(/?) *([ibus]) *>", re.IGNORECASE)
_OTHER_TAG = re.compile(r"< *(?:/ *)?[a-zA-Z][^<>]*>")
_NOT_A_CUE = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")


def parse_cues(text: str, frame_rate: float | None, webvtt: bool) -> tuple[list[SSAEvent], int]:
    """The cues, and how many more there are whose times can't be read."""
    lines = [line.strip(" \t\ufeff") for line in text.split("\n")]
    cues: list[tuple[tuple[int, int] | None, list[str]]] = []
    body: list[str] = []
    in_note = False
    for index, line in enumerate(lines):
        previous = lines[index - 1] if index else ""
        opens_block = index < 2 or not lines[index - 2]
        timing = _match_timing(line, expected=not previous or (opens_block and (webvtt or previous.isdigit())))
        if timing or _is_broken_timing(line, numbered=previous.isdigit() and opens_block):
            # The line before is this cue's number or name.
            if body and body[-1] == previous and (previous.isdigit() or (webvtt and opens_block)):
                body.pop()
            body, in_note = [_SETTING.sub("", timing["rest"])] if timing else [], False
            cues.append((_span(timing, frame_rate) if timing else None, body))
            continue
        in_note = bool(line) and (in_note or (webvtt and not previous and bool(_NOT_A_CUE.match(line))))
        if not in_note:
            body.append(line)
    events = [SSAEvent(*span, _markup(body)) for span, body in cues if span]
    return events, len(cues) - len(events)


def _match_timing(line: str, expected: bool) -> re.Match[str] | None:
    timing = next(filter(None, (pattern.fullmatch(line) for pattern in _TIMINGS)), None)
    # In the middle of a cue, `1 -> 2` is dialogue.
    return timing if timing and (expected or (":" in timing["start"] and "-->" in line) or _exact(timing)) else None


def _exact(timing: re.Match[str]) -> bool:
    return all(re.fullmatch(_CLOCK, timing[name] or "") for name in ("start", "end"))


def _is_broken_timing(line: str, numbered: bool) -> bool:
    arrow, clock = "-->" in line, re.search(r"\d:\d", line) is not None
    return (arrow and (clock or numbered)) or (numbered and re.match(r"\W*\d+:\d+[:.,]\d", line) is not None)


def _span(timing: re.Match[str], frame_rate: float | None) -> tuple[int, int]:
    start = _milliseconds(timing["start"], frame_rate)
    end = _milliseconds(timing["end"], frame_rate) if timing["end"] else -1
    if end == start and start % 1000 == 0:
        return start, start + 1000  # Timed in whole seconds, it lies somewhere within this one.
    return start, end if end >= start else start + UNTIMED_MS


def _milliseconds(stamp: str, frame_rate: float | None) -> int:
    numbers, marks = re.findall(r"\d+", stamp), re.findall(r"[:;.,]", stamp)
    fraction = 0.0
    if len(numbers) == 4 and marks[-1] in ":;" and len(numbers[-1]) == 2:
        fraction = min(int(numbers.pop()) / (frame_rate or 30), 0.999)
    elif len(numbers) == 4 or (marks and (len(numbers[-1]) > 2 or (marks[-1] in ".," and marks != [".", "."]))):
        fraction = float(f"0.{numbers.pop()}")
    seconds = sum(int(number) * 60**power for power, number in enumerate(reversed(numbers))) + fraction
    return 0 if stamp.startswith("-") else round(seconds * 1000)


def _markup(lines: list[str]) -> str:
    """A cue's lines as pysubs2 holds them, with SubStation's tags."""
    text = TIMING_TAG.sub("", "\n".join(lines)).replace("[br]", "\n")
    text = _STYLE_TAG.sub(lambda tag: rf"{{\{tag[2].lower()}{0 if tag[1] else 1}}}", text)
    text = _OTHER_TAG.sub("", re.sub(r"(?i)<br ?/?>", "\n", text))
    return r"\N".join(filter(None, (line.strip() for line in text.split("\n"))))
