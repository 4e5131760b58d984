"""Pictures of directions and densities. Only `draw` and `save` import matplotlib."""

from symscore.plotting.drawing import VIEWS, draw, save
from symscore.plotting.scene import Cone, Scene

__all__ = ["VIEWS", "Cone", "Scene", "draw", "save"]
