"""The exact distribution of a sum over swapped or resampled documents, with no random draws.

Each document's share is rounded to a fine grid. The distribution of the sum is then a convolution,
and one Fourier transform gives it, however deep in its tail a large table must look.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from harness.metrics.ratios import FromSums

SMALLEST_P = 1e-12  # Below this, the transform's own rounding shows.
# The largest share is a multiple of this many steps, so that halves to sixths of it stay exact.
_STEPS = 60
# The least root mean square of the shares, and the least norm of them all, in steps.
_STEPS_A_SHARE, _STEPS_IN_ALL = 16, 250
_DEVIATIONS = 8  # So far from its mean, a sum has no probability worth keeping.
_DEVIATIONS_FOR_QUANTILES = 5
_NIL = 1e-18
_FEW_REPEATS = 8  # Up to here, multiplying is quicker than a power.


def gradient(from_sums: FromSums, sums: np.ndarray) -> np.ndarray:
    """How a metric moves with each of its `sums`."""
    steps = 1e-6 * np.where(sums == 0, 1, np.abs(sums))
    return (from_sums(sums + np.diag(steps)) - from_sums(sums - np.diag(steps))) / (2 * steps)


def _on_grid(shares: np.ndarray, largest: float) -> tuple[np.ndarray, float]:
    """The shares as whole numbers of steps, and the step."""
    wanted = max(_STEPS_IN_ALL, _STEPS_A_SHARE * np.sqrt(len(shares)))
    step = largest / _STEPS
    step /= np.ceil(wanted * step / np.linalg.norm(shares))
    steps = np.rint(shares / step).astype(np.int64)
    common = np.gcd.reduce(steps)
    return steps // common, step * common


def _transform_size(width: float) -> int:
    return 1 << int(width + 1).bit_length()


@lru_cache(maxsize=4)
def _cosines(size: int) -> np.ndarray:
    return np.cos(np.pi * np.arange(2 * size) / size)


def _product_of_cosines(
    sizes: np.ndarray, repeats: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The frequencies at which the transform of the signed sizes is not nil, and its values."""
    left, product = np.arange(size // 2 + 1), np.ones(size // 2 + 1)
    # Frequent sizes come first, since they leave few frequencies for the others.
    for count, own in sorted(zip(repeats.tolist(), sizes.tolist(), strict=True), reverse=True):
        factor = _cosines(size).take(own * left & (2 * size - 1))
        if count > _FEW_REPEATS:
            product *= np.abs(factor) ** count * (np.sign(factor) if count % 2 else 1)
            matters = np.abs(product) > _NIL
            left, product = left[matters], product[matters]
        else:
            for _ in range(count):
                product *= factor
    matters = np.abs(product) > _NIL
    return left[matters], product[matters]


def sign_flip_p_value(shares: np.ndarray) -> float:
    """How often random signs take the sum of the `shares` at least as far from zero.

    Rounding does not depend on the signs, so the test keeps its level exactly.
    """
    if not len(shares := shares[shares != 0]):
        return 1.0
    hoeffding = 2 * np.exp(-(shares.sum() ** 2) / (2 * shares @ shares))
    if hoeffding < SMALLEST_P:
        return SMALLEST_P
    steps, _ = _on_grid(shares, np.abs(shares).max())
    sizes, repeats = np.unique(np.abs(steps[steps != 0]), return_counts=True)
    total = sizes @ repeats
    # The sum is the total less twice the sizes that are flipped. This is the distribution of those.
    size = _transform_size(min(total, _DEVIATIONS * np.linalg.norm(steps)))
    left, product = _product_of_cosines(sizes, repeats, size)
    spectrum = np.zeros(size // 2 + 1, complex)
    spectrum[left] = product * np.exp(-1j * np.pi * (total * left % (2 * size)) / size)
    # The transform wraps around, so its window is laid about the mean.
    flipped = np.arange(size) + (total - size + 1) // 2
    probabilities = np.fft.irfft(spectrum, size)[flipped % size]
    as_far = np.abs(total - 2 * flipped) >= abs(steps.sum())
    return 1.0 if as_far.all() else float(np.clip(probabilities[as_far].sum(), SMALLEST_P, 1))


def resampled_quantiles(shares: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    """Quantiles of how far the sum moves when the `shares` are drawn with replacement."""
    if (span := np.ptp(shares)) == 0:
        return np.zeros(len(levels))
    # Measured from a middle share, so that the grid is fine enough for their spread.
    steps, step = _on_grid(shares - np.sort(shares)[len(shares) // 2], span)
    total = steps.sum()
    reach = _DEVIATIONS_FOR_QUANTILES * (np.sqrt(len(steps)) * steps.std() + np.ptp(steps))
    size = _transform_size(2 * reach)
    spectrum = np.fft.rfft(np.bincount(steps % size, minlength=size) / len(steps))
    matters = np.abs(spectrum) > _NIL ** (1 / len(steps))
    spectrum[matters] **= len(steps)
    spectrum[~matters] = 0
    moves = np.arange(size) - size // 2
    below = np.fft.irfft(spectrum, size)[(total + moves) % size].cumsum()
    return step * moves[[np.argmax(below >= level) for level in levels]]
