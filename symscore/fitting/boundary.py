"""Which active constraints the standard errors may take as equalities."""

from dataclasses import replace

import numpy as np

from symscore.estimation.covariance import sandwich
from symscore.estimation.curvature import Dense, curvature_at
from symscore.estimation.problem import Estimate

# In standard errors: how far beyond a constraint the free minimum must lie for it to be certain.
FIRM = 3


def released(estimate: Estimate) -> Estimate:
    """Without the constraints that another sample might well leave slack.

    A truth just inside one often gives a minimum on it, and no error across it would be wrong.
    """
    problem, minimum, objective = estimate.problem, estimate.minimum, estimate.objective
    if minimum.face is None:
        return estimate
    chart, active = minimum.chart, minimum.face.active
    curvature = Dense(objective.hessian(chart), minimum.value)
    if curvature.weakness():
        return estimate
    free = replace(estimate, minimum=replace(minimum, curvature=curvature, face=None))
    covariance = sandwich(replace(free, problem=replace(problem, refine=None)))[0].matrix
    gradient = chart.pull(objective.value_and_gradient(chart.theta)[1])
    normals = problem.constraints.linearised(chart)[1]
    errors = np.sqrt(((normals @ covariance) * normals).sum(axis=1))
    is_firm = active & (-normals @ curvature.solve(gradient) >= FIRM * errors)
    face = problem.constraints.face(chart, gradient, is_firm)
    held = curvature_at(objective, chart, minimum.value, problem.constraints, face)
    return replace(estimate, minimum=replace(minimum, curvature=held, face=face))
