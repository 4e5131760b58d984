"""What a fit gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from symscore.data.convention import Convention
from symscore.data.labels import printable
from symscore.errors import DataError, SymscoreError
from symscore.estimation.covariance import Covariance, sandwich
from symscore.estimation.problem import Estimate
from symscore.estimation.views import mean_and_scatter
from symscore.fitting import inference, inputs
from symscore.fitting.boundary import released
from symscore.fitting.estimator import Estimator
from symscore.language.model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symscore.data.fisher import FisherStatistics
    from symscore.fitting.directions import Direction
    from symscore.fitting.resampling import Bootstrap, CrossValidation
    from symscore.fitting.tables import Document


@dataclass(eq=False, repr=False, kw_only=True)
class Fit:
    """An estimate with its uncertainty. What is costly is computed when it is first asked for."""

    estimator: Estimator
    params: dict[str, Any]
    # The mean score at `params`.
    score: float
    # Rows with a weight above 0; for weights that are counts, their sum.
    n: float
    convention: Convention
    # None, "sampling" or "counts".
    weighting: str | None = None
    checked: bool = True
    converged: bool = True
    active_constraints: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # Both are None in a fit that was loaded from a file.
    estimate: Estimate | None = None
    source: inputs.Data | None = None
    # All that the file held, such as a bootstrap's figures.
    saved: Mapping[str, Any] = field(default_factory=dict)
    # What it says of a Φ that was not given again when it was loaded.
    saved_rule: dict[str, Any] | None = None

    @property
    def model(self) -> Model:
        return self.estimator.model

    @property
    def p(self) -> int:
        return self.estimator.traced.p

    @property
    def rule(self) -> str:
        """The name of Φ."""
        return str(self.saved_rule["name"]) if self.saved_rule else self.model.phi_source.name

    @property
    def has_covariance(self) -> bool:
        """A saved fit with very many parameters keeps only their standard errors."""
        return self.estimate is not None or "uncertainty" in vars(self)

    @property
    def fixed(self) -> tuple[str, ...]:
        return tuple(self.estimator.fixed)

    @property
    def constants(self) -> dict[str, Any]:
        """Those of Φ, with the `pilot` if it has one."""
        return self.estimator.constants

    @property
    def data(self) -> np.ndarray | None:
        """The rows as unit vectors, or some thousands of them; None for a loaded fit."""
        return None if self.estimate is None else self.estimate.views.seen.z

    @cached_property
    def theta(self) -> np.ndarray:
        """The estimate as the kernels take it."""
        mapping = self.estimator.plan.parameterisation
        return mapping.theta(self.params) if self.estimate is None else self.estimate.theta

    def with_data(self, purpose: str) -> Estimate:
        if self.estimate is None:
            raise SymscoreError(f"A saved fit does not hold {purpose}; fit the data again.")
        return self.estimate

    @cached_property
    def _sandwich(self) -> tuple[Covariance, float]:
        estimate = self.with_data("so large a covariance matrix")
        covariance, optimism = sandwich(estimate)
        # Overfitting is only ever along the constraints, so the optimism keeps them all.
        if (free := released(estimate)) is not estimate:
            covariance = sandwich(free)[0]
        return covariance, optimism

    @cached_property
    def uncertainty(self) -> Covariance:
        """Of the flat values of the model's own parameters."""
        inner, mapping, theta = self._sandwich[0], self.estimator.plan.parameterisation, self.theta
        return Covariance(inner.matrix, lambda x: mapping.push(theta, inner.push(x)))

    @cached_property
    def stderr(self) -> dict[str, Any]:
        """Sandwich standard errors, each in its parameter's shape."""
        space = self.estimator.space
        return space.unpack(np.sqrt(self.uncertainty.variances() + np.zeros(space.size)))

    def covariance(self, *names: str) -> np.ndarray:
        """Of the flattened entries of the named parameters, or of all, in that order."""
        space = self.estimator.space
        entries = [inference.entries_of(space, name).ravel() for name in names or space.shapes]
        return self.uncertainty.among(np.concatenate(entries))

    @cached_property
    def information_criterion(self) -> float:
        """Σ S + tr(I J⁻¹). Lower is better, among models under one Φ."""
        return self.n * (self.score + self._sandwich[1])

    def intervals(self, level: float = 0.95) -> dict[str, tuple[Any, Any]]:
        """The low and high ends for each entry. They stay inside the parameter's domain."""
        return {
            x.name: inference.interval(x.domain, self.params[x.name], self.stderr[x.name], level)
            for x in self.model.parameters
        }

    def directions(self, level: float = 0.95) -> dict[str, "Direction"]:
        """Each direction, such as `mu` or `G[0]`, in the data's convention, with its cone."""
        from symscore.fitting.directions import directions

        return directions(self, level)

    def wald(
        self, hypothesis: Mapping[str, Any] | Callable[[dict[str, Any]], Any]
    ) -> inference.WaldTest:
        """Test values, as in {"kappa": 5, "G[0]": [0, 0, 1]}, or that f(params) is 0."""
        return inference.wald(self, hypothesis)

    def bootstrap(self, replicates: int = 999, seed: int = 0) -> "Bootstrap":
        from symscore.fitting.resampling import bootstrap

        return bootstrap(self.estimator, self.with_data("the data"), replicates, seed)

    def cross_validate(self, folds: int = 10, seed: int = 0) -> "CrossValidation":
        """The mean score of rows that their fit did not see. One seed gives one set of folds."""
        from symscore.fitting.resampling import cross_validate

        return cross_validate(self.estimator, self.with_data("the data"), folds, seed)

    def log_density(self, z: Any, **reading: Any) -> np.ndarray:
        """log f at each row, up to a constant. `reading` is as for `symscore.read`."""
        return self._rows("log_density", z, reading)

    def scores(self, z: Any, **reading: Any) -> np.ndarray:
        """The score of each row of new data."""
        if self.saved_rule:
            raise SymscoreError(f"The rule {self.rule!r} is not built in; give it to load as phi=.")
        return self._rows("score", z, reading)

    def _rows(self, kernel: str, z: Any, reading: dict[str, Any]) -> np.ndarray:
        rows = inputs.directions_from(z, None, None, reading).rows
        if rows.dimension != self.p + 1:
            raise DataError(
                f"The fit is on S^{self.p}, but these rows have {rows.dimension} values."
            )
        kernels = self.estimator.problem.kernels
        return np.concatenate([kernels.rows(kernel, self.theta, x)[:, 0] for x in rows.chunks()])

    def sample(self, n: int, seed: Any = None) -> np.ndarray:
        """n draws from the fitted density."""
        from symscore.sampling import draw

        plan = self.estimator.plan
        return draw(plan.module, plan.space.unpack(self.theta), self.p, n, seed).z

    @cached_property
    def data_moments(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The data's weighted means of z and z zᵀ."""
        return None if self.estimate is None else mean_and_scatter(self.estimate.views.compact)

    @cached_property
    def fisher(self) -> "FisherStatistics | None":
        """N, R, k and α95 of declinations and inclinations, unweighted; else None."""
        if self.convention.coords != "decinc" or self.source is None or self.source.rows is None:
            return None
        from symscore.data.fisher import fisher_statistics

        return fisher_statistics(self.source.rows)

    def summary(self, level: float = 0.95, stderr: bool | None = None) -> "Document":
        """By default, standard errors are left out where there are over 1000 parameters."""
        from symscore.fitting.summary import summarise

        return summarise(self, level, stderr)

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """Plain data, as `save` writes it."""
        from symscore.fitting.saving import describe

        return describe(self, level)

    def save(self, path: str | PathLike[str]) -> None:
        """Write JSON that `symscore.load` reads."""
        from symscore.fitting.saving import write

        write(self.to_dict(), path)

    def plot(
        self, ax: "Axes | None" = None, data: Any = None, view: str | None = None, **choices: Any
    ) -> "Axes":
        """Draw the fit's data, or other `data`, with its contours and confidence cones.

        `choices` are the cones' `level`, which `cones` to draw, and a `title`.
        """
        from symscore.fitting.pictures import scene_of
        from symscore.plotting import draw

        directions = None if data is None else inputs.directions_from(data, None, None, {})
        return draw(scene_of(self, directions, view, **choices), ax, view)

    def __repr__(self) -> str:
        with np.printoptions(precision=6, threshold=12):
            values = [
                f"{x}={' '.join(str(np.round(y, 6)).split())}" for x, y in self.params.items()
            ]
        return printable(f"<Fit of {self.model.name} to {self.n:g} rows: {', '.join(values)}>")

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
