"""Draws from a compiled log density. Nothing that `draw` imports needs SymPy."""

from symscore.sampling.drawing import Draws, draw
from symscore.sampling.target import SamplingError

__all__ = ["Draws", "SamplingError", "draw"]
