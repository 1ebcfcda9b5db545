"""The Gaussian process over cancer types: its fit, its width, and leaving one type out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unbrake.arrays import Floats
from unbrake.stats import gaussian_process as gp
from unbrake.stats.neighbours import impute

WIDTHS = np.logspace(-3, 1, 41)
_BOOTSTRAPS = 100


def spread(frame: pd.DataFrame) -> pd.Series:
    """Each column's SD; 1 for a constant."""
    return frame.std().where(frame.max() > frame.min(), 1.0)


def standardised(frame: pd.DataFrame, reference: pd.DataFrame | None = None) -> Floats:
    reference = frame if reference is None else reference
    return ((frame - reference.mean()) / spread(reference)).to_numpy(float)


def filled(frame: pd.DataFrame, reference: pd.DataFrame | None = None) -> pd.DataFrame:
    """The frame with its gaps filled from the ten nearest complete rows of the reference.

    Where there are no such rows, or a row is empty, a gap gets the reference's mean.
    """
    reference = frame if reference is None else reference
    if frame.notna().all(axis=None):
        return frame
    z, donors = standardised(frame, reference), standardised(reference.dropna(), reference)
    z = np.nan_to_num(impute(z, donors) if len(donors) else z)
    estimates = z * spread(reference).to_numpy() + reference.mean().to_numpy()
    return frame.where(frame.notna(), estimates)


@dataclass(frozen=True, eq=False)
class Process:
    """kernlab's `gausspr`: z-scored features and outcome, exp(−width × d²), and a noise of 1."""

    features: pd.DataFrame
    complete: pd.DataFrame
    outcome: pd.Series
    width: float

    @classmethod
    def fit(cls, features: pd.DataFrame, outcome: pd.Series, width: float) -> "Process":
        return cls(features, filled(features), outcome, width)

    @property
    def support(self) -> Floats:
        return standardised(self.complete)

    def _kernel(self, z: Floats) -> Floats:
        return np.exp(-self.width * gp.squared_distances(z, self.support))

    @property
    def weights(self) -> Floats:
        """In the outcome's unit."""
        centred = (self.outcome - self.outcome.mean()).to_numpy()
        return gp.weights(self._kernel(self.support), centred)

    def predict(self, rows: pd.DataFrame) -> pd.Series:
        """The survival of types or trials, whose features are on the table's scale."""
        z = standardised(filled(rows[self.features.columns], self.features), self.complete)
        return pd.Series(self._kernel(z) @ self.weights + self.outcome.mean(), rows.index)

    def without(self, name: str) -> "Process":
        """The same process, had it never seen one type."""
        return self.fit(self.features.drop(name), self.outcome.drop(name), self.width)

    def agreement(self) -> pd.DataFrame:
        """Each type's survival: `observed`, `fitted`, and predicted while it is `left_out`."""
        rows = self.features
        left_out = pd.concat([self.without(name).predict(rows.loc[[name]]) for name in rows.index])
        table = self.outcome.to_frame("observed")
        return table.assign(fitted=self.predict(rows), left_out=left_out)


def held_out_errors(kernels: Floats, y: Floats, used: np.ndarray) -> Floats:
    """Kernels × rows: the squared error on the rows that are not among the `used` positions."""
    others, mean = np.setdiff1d(np.arange(len(y)), used), y[used].mean()
    weights = gp.weights(kernels[:, used[:, None], used], y[used] - mean)
    predicted = (kernels[:, others[:, None], used] * weights[:, None]).sum(axis=2) + mean
    return np.square(predicted - y[others])


def tune(features: pd.DataFrame, outcome: pd.Series, seed: int) -> pd.Series:
    """The mean squared error of each width, on the types that bootstrap samples leave out."""
    z, y = standardised(filled(features)), outcome.to_numpy()
    kernels = np.exp(-WIDTHS[:, None, None] * gp.squared_distances(z, z))
    draws = np.random.default_rng(seed).integers(len(y), size=(_BOOTSTRAPS, len(y)))
    errors = np.hstack([held_out_errors(kernels, y, used) for used in draws])
    return pd.Series(errors.mean(axis=1), pd.Index(WIDTHS, name="width"), name="mse")
