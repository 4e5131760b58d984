"""The adaptive rule against its Hyvärinen pilot: on sound data, and with a few outliers.

python -m benchmarks.adaptive [RUNS]
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ive, softmax

import symscore
from symscore.quadrature import sphere_rule

N = 2000
OUTLIER_COUNTS = (3, 10, 20)
FISHER_BINGHAM = {
    "2 z₂ + z₀² − z₁²": {"eta": np.array([0, 0, 2.0]), "A": np.diag([1.0, -1, 0])},
    "z₀ + 3 z₀² − z₁² − 2 z₂²": {"eta": np.array([1.0, 0, 0]), "A": np.diag([3.0, -1, -2])},
}
ROWS, COLUMNS = [0, 1, 0, 0, 1], [0, 1, 1, 2, 2]
NODES, AREAS = sphere_rule(2, 47)


def natural(params: dict[str, Any]) -> np.ndarray:
    if "kappa" in params:
        return params["kappa"] * params["mu"]
    return np.append(params["eta"], params["A"][ROWS, COLUMNS])


def vmf_likelihood(z: np.ndarray) -> np.ndarray:
    mean, half = z.mean(axis=0), z.shape[1] / 2
    length = np.linalg.norm(mean)
    return brentq(lambda x: ive(half, x) / ive(half - 1, x) - length, 1e-6, 1e6) * mean / length


def fisher_bingham_likelihood(z: np.ndarray) -> np.ndarray:
    def statistics(x: np.ndarray) -> np.ndarray:
        products = x[:, ROWS] * x[:, COLUMNS]
        return np.column_stack([x, products[:, :2] - x[:, 2:] ** 2, 2 * products[:, 2:]])

    theta, at_nodes, observed = np.zeros(8), statistics(NODES), statistics(z).mean(axis=0)
    for _ in range(12):
        weights = softmax(at_nodes @ theta + np.log(AREAS))
        covariance = np.cov(at_nodes.T, aweights=weights, bias=True)
        theta += np.linalg.solve(covariance, observed - weights @ at_nodes)
    return theta


def squared_errors(model: str, samples: np.ndarray, aim: Callable[..., np.ndarray]) -> np.ndarray:
    """The mean squared distance from `aim(z)` of Hyvärinen's estimate, and of the adaptive one."""
    errors = []
    for z in samples:
        fit = symscore.fit(model, z, phi="adaptive")
        errors.append([natural(x) for x in (fit.constants["pilot"], fit.params)] - aim(z))
    return np.square(errors).sum(axis=2).mean(axis=0)


def report(name: str, model: str, params: dict[str, Any], runs: int, outliers: bool) -> None:
    rng = np.random.default_rng(0)
    samples = symscore.sample(model, runs * N, params, seed=rng).reshape(runs, N, -1)
    likelihood = vmf_likelihood if model == "vmf" else fisher_bingham_likelihood
    plain, adapted = squared_errors(model, samples, likelihood)
    cells = [name, f"{plain / adapted:.1f}×"]
    if outliers:
        runs //= 3
        samples = samples[:runs]
        kernel = symscore.compile(model, p=samples.shape[2] - 1)
        scattered = rng.standard_normal((runs, max(OUTLIER_COUNTS), samples.shape[2]))
        scattered /= np.linalg.norm(scattered, axis=2, keepdims=True)
        pool = scattered.reshape(-1, samples.shape[2])
        least_likely = pool[kernel.log_density(pool, **params).argmin()]
        for strays in (scattered, np.broadcast_to(least_likely, scattered.shape)):
            ratios = []
            for count in OUTLIER_COUNTS:
                spoiled = np.concatenate([samples[:, count:], strays[:, :count]], axis=1)
                plain, adapted = squared_errors(model, spoiled, lambda z: natural(params))
                ratios.append(f"{adapted / plain:.2f}")
            cells.append(", ".join(ratios))
    print(f"| {' | '.join(cells)} |", flush=True)


def main(runs: int) -> None:
    counts = ", ".join(map(str, OUTLIER_COUNTS))
    print(f"n = {N}, with {runs} runs on sound data and {runs // 3} with outliers.")
    print("With outliers, the figure is the mean squared error over the pilot's.\n")
    print(
        f"| model | excess variance cut | {counts} uniform | {counts} at the least likely point |"
    )
    print("|---|---|---|---|")
    for p in (1, 2, 3, 4):
        for kappa in (1, 2, 3, 4, 5):
            params = {"kappa": kappa, "mu": np.eye(p + 1)[p]}
            report(
                f"vmf, S^{p}, κ = {kappa}",
                "vmf",
                params,
                runs,
                outliers=p <= 2 and kappa in (2, 3, 5),
            )
    for name, params in FISHER_BINGHAM.items():
        report(name, "fisher_bingham", params, runs, outliers=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
