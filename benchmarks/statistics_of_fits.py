"""Coverage of 95% intervals, and recovery of simulated parameters from the automatic start.

python -m benchmarks.statistics_of_fits [--samples 2000] [--runs 100] [NAME ...]
"""

import argparse

import numpy as np
from scipy.stats import norm, special_ortho_group

import symscore
from symscore.sampling import draw

N = 1000
FRAME = special_ortho_group.rvs(3, random_state=1)
TRACELESS = FRAME.T @ np.diag([4.0, -1, -3]) @ FRAME
PAIR = {"w": [0.8, 0.2], "kappa": [100, 30], "mu": FRAME[:2]}
OVERLAP = {"w": [0.7, 0.3], "kappa": [20, 10], "mu": [[0, 0, 1], [0, 0.8, 0.6]]}

# name: (model, Φ, true parameters)
COVERAGE = {
    "vmf": ("vmf", None, {"kappa": 5, "mu": FRAME[0]}),
    "bingham": ("bingham", None, {"A": TRACELESS}),
    "kent": ("kent", None, {"kappa": 20, "beta": 6, "G": FRAME}),
    "vmf, Φ = −(u·u)^1.5": ("vmf", "power:k=1.5", {"kappa": 5, "mu": FRAME[0]}),
    "vmf, Φ = −sqrt(25 + u·u)": ("vmf", "shifted_power:c=25", {"kappa": 5, "mu": FRAME[0]}),
    "vmf, Φ = −sqrt(1 + u·u)": ("vmf", "shifted_power", {"kappa": 5, "mu": FRAME[0]}),
    "vmf_mixture, apart": ("vmf_mixture", None, PAIR),
    "vmf_mixture, overlapping": ("vmf_mixture", None, OVERLAP),
}


def simulate(model, params, n, random, options=None):
    return draw(symscore.compile(model, p=2, options=options), params, 2, n, random).z


def as_reported(model, params, fit):
    """The true values with the fit's arbitrary signs and labels."""
    params = {name: np.array(value, float) for name, value in params.items()}
    if model == "vmf_mixture":
        order = (fit.params["mu"] @ params["mu"].T).argmax(axis=1)
        return {name: value[order] for name, value in params.items()}
    for name in {"watson": ["mu"], "kent": ["G"], "esag": ["G"], "fb8": ["G"]}.get(model, []):
        signs = np.sign((params[name] * fit.params[name]).sum(axis=-1, keepdims=True))
        if model in ("kent", "esag"):
            signs[0] = 1
        params[name] *= signs
    return params


def coverage(name, samples):
    model, phi, truth = COVERAGE[name]
    module, random = symscore.compile(model, p=2), np.random.default_rng(0)
    hits, cones, refused = {x: [] for x in truth}, [], 0
    for _ in range(samples):
        try:
            fit = symscore.fit(model, draw(module, truth, 2, N, random).z, phi)
        except symscore.FitError:
            refused += 1
            continue
        values = as_reported(model, truth, fit)
        for parameter, (low, high) in fit.intervals().items():
            hits[parameter].append((low <= values[parameter]) & (values[parameter] <= high))
        direction = next(iter(fit.directions().values()))
        true = FRAME[0] if "mu" not in values else np.atleast_2d(values["mu"])[0]
        cones.append(abs(direction.vector @ true) >= np.cos(np.radians(direction.cone)))
    cells = []
    for parameter, found in hits.items():
        shares = 100 * np.mean(found, axis=0)
        ends = dict.fromkeys(f"{x:.1f}" for x in (shares.min(), shares.max()))
        cells.append(f"{parameter} {' to '.join(ends)}")
    cone = f"{100 * np.mean(cones):.1f}"
    print(f"| {name} | {samples} | {refused} | {'; '.join(cells)} | {cone} |", flush=True)


def spread_directions(k, random):
    """No two are within 35°."""
    while True:
        mu = random.standard_normal((k, 3))
        mu /= np.linalg.norm(mu, axis=1, keepdims=True)
        if (mu @ mu.T - np.eye(k)).max() < np.cos(np.radians(35)):
            return mu


def random_truth(name, random):
    """Each run has its own orientation, size and shape."""
    G, uniform = special_ortho_group.rvs(3, random_state=random), random.uniform
    size, mu = np.exp(uniform(np.log(2), np.log(200))), G[0]
    spectrum = np.array([1, uniform(-0.4, 0.4), -1]) * uniform(1, 8)
    A = G.T @ np.diag(spectrum - spectrum.mean()) @ G
    if name.startswith("vmf_mixture"):
        k = int(name.rpartition("=")[2])
        w = uniform(1, 3, k)
        return {"w": w / w.sum(), "kappa": uniform(40, 200, k), "mu": spread_directions(k, random)}
    return {
        "vmf": {"kappa": size, "mu": mu},
        "watson": {"kappa": size * random.choice([-1, 1]), "mu": mu},
        "bingham": {"A": A},
        "fisher_bingham": {"eta": uniform(-2, 2, 3), "A": A / 2},
        "kent": {"kappa": 4 + size, "beta": (4 + size) * uniform(0.15, 0.45), "G": G},
        "angular_gaussian": {"Sigma": G.T @ np.diag(np.exp((spectrum - spectrum.mean()) / 4)) @ G},
        "esag": {"alpha": np.sqrt(2 + size), "rho": uniform(1.5, 4), "G": G},
        "spherical_cauchy": {"rho": uniform(0.2, 0.95), "mu": mu},
        "small_circle": {"kappa": 5 + size, "nu": uniform(0.2, 0.7), "mu": mu},
        "fb8": {
            **{"kappa": uniform(2, 4), "mu": np.array([0.96, 0.168, 0.224]) @ G, "G": G},
            **{"beta": uniform(1.5, 2.5), "gamma": uniform(-0.3, 0.3)},
        },
    }[name]


RECOVERY = [
    *("vmf", "watson", "bingham", "fisher_bingham", "kent", "angular_gaussian", "esag"),
    *("spherical_cauchy", "small_circle", "fb8", *(f"vmf_mixture, k={k}" for k in (2, 3, 5, 10))),
]


def recovery(name, runs):
    """A run counts if every entry is as near the truth as all are by chance in 999 runs of 1000."""
    model, random, recovered, refused = name.partition(",")[0], np.random.default_rng(0), 0, 0
    for _ in range(runs):
        truth = random_truth(name, random)
        options = {"k": len(truth["w"])} if "w" in truth else None
        z = simulate(model, truth, N * len(truth.get("w", [1])), random, options)
        try:
            fit = symscore.fit(model, z, options=options)
        except symscore.FitError:
            refused += 1
            continue
        values = as_reported(model, truth, fit)
        errors = [np.ravel(abs(fit.params[x] - values[x])) for x in values]
        # An entry of a direction that is near ±1 errs by the square of the angle.
        spreads = [
            np.ravel(fit.stderr[x] + (x in ("mu", "G")) * fit.stderr[x].max() ** 2) for x in values
        ]
        ratios = np.concatenate(errors) / np.concatenate(spreads)
        recovered += ratios.max() <= norm.isf(0.0005 / len(ratios))
    print(f"| {name} | {runs} | {recovered} | {refused} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("names", nargs="*", help="only the rows that start with one of these")
    given = parser.parse_args()
    wanted = tuple(given.names or [""])
    print(f"\n### Coverage of 95% intervals, in %, at n = {N}\n")
    print("| model | samples | refused | entries | first cone |\n|---|---|---|---|---|")
    for name in (x for x in COVERAGE if x.startswith(wanted) and given.samples):
        coverage(name, given.samples)
    print(f"\n### Recovery from the automatic start, at n = {N} for each component\n")
    print("| model | runs | recovered | refused |\n|---|---|---|---|")
    for name in (x for x in RECOVERY if x.startswith(wanted) and given.runs):
        recovery(name, given.runs)


if __name__ == "__main__":
    main()
