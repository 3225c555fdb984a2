"""Windows become scores. Scanning, training, calibration and evaluation all come through here."""

from explicitscan.scoring.head import Head, Output
from explicitscan.scoring.scorer import Scorer

__all__ = ["Head", "Output", "Scorer"]
