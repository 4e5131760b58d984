"""From a `Model` to the six terms of its scoring rule."""
