"""Bingham: axes in an oval cluster or a girdle."""

from symscore import Traceless


def log_density(z, A: Traceless):
    return z @ A @ z
