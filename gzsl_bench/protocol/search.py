"""How a search space becomes candidates."""

from collections.abc import Callable
from functools import cache
from itertools import product
from math import prod

import numpy as np

from gzsl_bench.api import Floats, SearchSpace
from gzsl_bench.fitting.pipeline import Settings

FIT_BUDGET = 32
"""The most candidates that a scorer or embedder gets."""
_EXHAUSTIVE = 64
_PASSES = 4
_CURVE_POINTS = 40
_CURVE_WIDTH = 0.3
"""Of the standard deviation of the values tried."""


def grid(base: Settings, space: SearchSpace) -> list[Settings]:
    """The grid in order, or a fixed sample of it if it exceeds the budget."""
    shape = [len(values) for values in space.values()]
    points = list(product(*map(range, shape))) if prod(shape) <= FIT_BUDGET else _sample(shape)
    return [_at(point, base, space) for point in points]


def _sample(shape: list[int]) -> list[tuple[int, ...]]:
    rng = np.random.default_rng(0)
    points: set[tuple[int, ...]] = set()
    while len(points) < FIT_BUDGET:
        points.add(tuple(rng.integers(shape).tolist()))
    return sorted(points)


def _at(point: tuple[int, ...], base: Settings, space: SearchSpace) -> Settings:
    return base | {name: space[name][index] for name, index in zip(space, point, strict=True)}


def maximise(
    objective: Callable[[Settings], float], base: Settings, space: SearchSpace, smooth: bool = True
) -> tuple[Settings, float]:
    """The best settings for a cheap objective: by trying all, or by ascent from the defaults."""

    @cache
    def value(point: tuple[int, ...]) -> float:
        return objective(_at(point, base, space))

    shape = [len(values) for values in space.values()]
    # Every `max` starts from the incumbent, so a tie keeps the defaults.
    best = tuple(
        list(values).index(base[name]) if base[name] in values else len(values) // 2
        for name, values in space.items()
    )
    if smooth and _is_curve(space):
        points = [(index,) for index in range(shape[0])]
        (values,) = space.values()
        heights = _smoothed(np.array(values), np.array([value(p) for p in points])).round(9)
        best = max([best, *points], key=lambda point: heights[point[0]])
    elif prod(shape) <= _EXHAUSTIVE:
        best = max([best, *product(*map(range, shape))], key=value)
    else:
        for _, (axis, size) in product(range(_PASSES), enumerate(shape)):
            line = [(*best[:axis], index, *best[axis + 1 :]) for index in range(size)]
            best = max([best, *line], key=value)
    return _at(best, base, space), value(best)


def _is_curve(space: SearchSpace) -> bool:
    """Whether it is one threshold, in fine steps."""
    values = next(iter(space.values())) if len(space) == 1 else ()
    return len(values) >= _CURVE_POINTS and all(isinstance(value, float) for value in values)


def _smoothed(points: Floats, heights: Floats) -> Floats:
    """On few rows a curve's peak is mostly noise, so each point is judged with its surroundings."""
    steps, order = np.linspace(-2, 2, 21), np.argsort(points)
    around = points[:, None] + _CURVE_WIDTH * points.std() * steps
    nearby = np.interp(around, points[order], heights[order])
    return np.average(nearby, axis=1, weights=np.exp(-(steps**2) / 2))
