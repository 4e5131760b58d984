"""Draw the pictures in docs/images from simulated data: `python examples/pictures.py [FOLDER]`."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.linalg import null_space

import symscore
from symscore.fitting.pictures import scene_of
from symscore.plotting import save


def simulate_kent() -> np.ndarray:
    mean = symscore.to_vectors("decinc", [35, 72])
    frame = np.vstack([mean, null_space(mean[None]).T])
    z = symscore.sample("kent", 150, {"kappa": 20, "beta": 6, "G": frame}, seed=3)
    return symscore.to_angles("decinc", z)


def simulate_ring() -> np.ndarray:
    truth = {"kappa": 150, "nu": 0.8, "mu": [0.28, 0, 0.96]}
    return symscore.to_angles("decinc", symscore.sample("small_circle", 300, truth, seed=1))


def simulate_sky() -> np.ndarray:
    """A band like the Milky Way's."""
    pole = symscore.to_vectors("radec", [192.9, 27.1])
    z = symscore.sample("watson", 500, {"kappa": -14, "mu": pole}, seed=1)
    return symscore.to_angles("radec", z)


def simulate_headings() -> np.ndarray:
    random = np.random.default_rng(2)
    return np.degrees(np.append(random.vonmises(1.1, 5, 140), random.vonmises(4.2, 8, 60))) % 360


def main(folder: Path) -> None:
    fits = {
        "kent": symscore.fit("kent", simulate_kent(), coords="decinc"),
        "ring": symscore.fit("small_circle", simulate_ring(), coords="decinc"),
        "sky": symscore.fit("watson", simulate_sky(), coords="radec"),
        "rose": symscore.fit("vmf_mixture", simulate_headings(), coords="angle", options={"k": 2}),
    }
    for name, fit in fits.items():
        path = folder / f"{name}.png"
        title = f"{fit.model.name}, fitted to simulated data"
        save(scene_of(fit, title=title), path, dpi=120 if name == "kent" else 90)
        Image.open(path).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(
            path, optimize=True
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs" / "images")
