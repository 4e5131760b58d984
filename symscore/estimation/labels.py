"""Matching the components of a mixture, whose labels are arbitrary, to other values."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from symscore.domains import Parameter

Values = Mapping[str, Any]


def label_orders(
    parameters: Sequence[Parameter],
    values: Values,
    target: Values,
    log_density: Callable[[Values], np.ndarray],
) -> dict[str, np.ndarray]:
    """How to reorder `values` to come nearest to `target`, if that keeps their density."""
    counts = {x.domain.copies[0] for x in parameters if x.domain.copies}
    labelled = (x for x in parameters if x.domain.copies or x.domain.kind == "Simplex")
    names = [x.name for x in labelled if x.domain.leading_shape[0] in counts]
    if len(counts) != 1 or not target.keys() & names:
        return {}
    from scipy.optimize import linear_sum_assignment

    costs = 0.0
    for name in (x for x in names if x in target):
        wanted, found = (np.reshape(x[name], (len(x[name]), -1)) for x in (target, values))
        costs += np.square(wanted[:, None] - found).sum(axis=2) / (np.square(wanted).sum() or 1)
    order = linear_sum_assignment(costs)[1]
    before = log_density(values)
    after = log_density({**values, **{name: values[name][order] for name in names}})
    is_same = np.ptp(before - after) <= 1e-9 * (1 + abs(before).max())
    return dict.fromkeys(names, order) if is_same else {}
