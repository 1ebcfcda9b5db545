"""Gaussian-process regression with a radial kernel, on standardised inputs and outcomes."""

import numpy as np

from unbrake.arrays import Floats

_NOISE = 1.0  # kernlab's default: as large as the variance of the standardised outcome


def squared_distances(first: Floats, second: Floats) -> Floats:
    """Between each row of one and each row of the other."""
    total, gap = np.zeros((2, len(first), len(second)))
    for one, other in zip(first.T, second.T, strict=True):
        total += np.square(np.subtract(one[:, None], other, out=gap), out=gap)
    return total


def weights(kernel: Floats, y: Floats) -> Floats:
    """Each training row's weight in the posterior mean. Leading axes hold separate models."""
    covariance = kernel + _NOISE * np.eye(kernel.shape[-1])
    return np.linalg.solve(covariance, np.broadcast_to(y, kernel.shape[:-1])[..., None])[..., 0]


def posterior_sd(x: Floats, support: Floats, gamma: float, noise: float) -> Floats:
    """The uncertainty of the posterior mean at each row of `x`: from 0 to the prior's 1."""
    kernel = np.exp(-gamma * squared_distances(support, support))
    inverse = np.linalg.inv(kernel + noise * np.eye(len(support)))
    explained = np.empty(len(x))
    for start in range(0, len(x), 2_000):
        near = np.exp(-gamma * squared_distances(x[start : start + 2_000], support))
        explained[start : start + 2_000] = (near @ inverse * near).sum(axis=1)
    return np.sqrt((1 - explained).clip(0))
