"""A network's first layer, which filters over frequency and pools, as one loop beside its gradient.

As matrix products these steps would spend most of their time copying patches. Here each vector lane holds a filter, and
the four places of a pool are worked on together. ``inputs`` has a row per frame, with the rise and then the level of
each band. A row of ``taps`` says, for one weight of the filters, how many rows away and in which column its input lies
at the first place. The last row of ``filters`` is their bias. This module imports numba.
"""

import numba
import numpy as np

from ..core import kernel
from ..features._lanes import LANES, load, select, spread, store

POOL = 4


@kernel
def filter_and_pool(
    inputs: np.ndarray, taps: np.ndarray, places: np.ndarray, filters: np.ndarray, pooled: np.ndarray, won: np.ndarray
) -> None:
    """Fill ``pooled`` with each filter's largest rectified response in each pool, and ``won`` with where it was.

    Both have the shape (n_rows, n_pools, n_filters). A row of ``places`` has the first band of each place in a pool.
    """
    n_filters, starts, numbers = filters.shape[1], np.empty(len(taps), np.int64), np.arange(POOL).astype(np.float32)
    values, weights, best, winner = inputs.ravel(), filters.ravel(), pooled.ravel(), won.ravel()
    zero, one, two, three = spread(numbers, 0), spread(numbers, 1), spread(numbers, 2), spread(numbers, 3)
    for row in range(len(inputs)):
        _find_inputs(inputs, taps, row, starts)
        for pool in range(len(places)):
            first, second, third, fourth = places[pool, 0], places[pool, 1], places[pool, 2], places[pool, 3]
            for lane in range(0, n_filters, LANES):
                a = b = c = d = load(weights, len(taps) * n_filters + lane)
                for tap in range(len(taps)):
                    weight, at = load(weights, tap * n_filters + lane), starts[tap]
                    a, b = a + weight * spread(values, at + first), b + weight * spread(values, at + second)
                    c, d = c + weight * spread(values, at + third), d + weight * spread(values, at + fourth)
                at, low, high = (row * len(places) + pool) * n_filters + lane, select(b, a, b, a), select(d, c, d, c)
                store(winner, at, select(high, low, select(d, c, three, two), select(b, a, one, zero)))
                largest = select(high, low, high, low)
                store(best, at, select(largest, zero, largest, zero))


@kernel
def filter_gradient(
    inputs: np.ndarray, taps: np.ndarray, places: np.ndarray, won: np.ndarray, above: np.ndarray, of_filters: np.ndarray
) -> None:
    """Add the filters' gradient to ``of_filters``, given that of the pooled responses before they are rectified."""
    n_filters, starts, numbers = of_filters.shape[1], np.empty(len(taps), np.int64), np.arange(POOL).astype(np.float32)
    values, sums, gradient, winner = inputs.ravel(), of_filters.ravel(), above.ravel(), won.ravel()
    zero, one, two = spread(numbers, 0), spread(numbers, 1), spread(numbers, 2)
    for row in range(len(inputs)):
        _find_inputs(inputs, taps, row, starts)
        for pool in range(len(places)):
            first, second, third, fourth = places[pool, 0], places[pool, 1], places[pool, 2], places[pool, 3]
            for lane in range(0, n_filters, LANES):
                at = (row * len(places) + pool) * n_filters + lane
                whole, place = load(gradient, at), load(winner, at)
                b, c, d = (
                    select(place, zero, whole, zero),
                    select(place, one, whole, zero),
                    select(place, two, whole, zero),
                )
                a, b, c = whole - b, b - c, c - d
                for tap in range(len(taps)):
                    at, total = starts[tap], load(sums, tap * n_filters + lane)
                    total = total + a * spread(values, at + first) + b * spread(values, at + second)
                    total = total + c * spread(values, at + third) + d * spread(values, at + fourth)
                    store(sums, tap * n_filters + lane, total)
                store(sums, len(taps) * n_filters + lane, load(sums, len(taps) * n_filters + lane) + whole)


@numba.extending.register_jitable(inline="always")
def _find_inputs(inputs: np.ndarray, taps: np.ndarray, row: int, starts: np.ndarray) -> None:
    """Fill ``starts`` with each tap's index in the flattened inputs. Past either end a tap stays in its own row."""
    for tap in range(len(taps)):
        other = row + taps[tap, 0]
        starts[tap] = (other if 0 <= other < len(inputs) else row) * inputs.shape[1] + taps[tap, 1]
