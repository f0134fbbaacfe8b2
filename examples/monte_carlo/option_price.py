"""The price of a European call from simulated paths of the stock, beside the Black-Scholes formula."""

import math
from statistics import NormalDist
from typing import Any

import hotkern as hk
import numpy as np

SPOT, STRIKE, RATE, VOLATILITY, YEARS, STEPS = 100.0, 105.0, 0.03, 0.25, 1.0, 16


@hk.kernel(at_least=lambda paths: paths, local_size=256)
def simulate(moments: Any, paths: int, seed: int) -> None:
    path = hk.global_id()
    if path >= paths:
        return
    drift, shock = (RATE - VOLATILITY**2 / 2) * YEARS / STEPS, VOLATILITY * math.sqrt(YEARS / STEPS)
    price = np.float32(SPOT)
    # A draw depends only on the seed, the path and the step, so every device and launch shape has the same paths.
    for step in range(0, STEPS, 4):
        for normal in hk.random_normal(seed, path, step, count=4):
            price *= math.exp(drift + shock * normal)
    payoff = math.exp(-RATE * YEARS) * np.maximum(price - STRIKE, 0)
    sums = hk.group_reduce((payoff, payoff**2))
    if hk.local_id() == 0:
        hk.atomic_add(moments[0], sums[0] / paths)
        hk.atomic_add(moments[1], sums[1] / paths)


def black_scholes() -> float:
    spread = VOLATILITY * math.sqrt(YEARS)
    upper = (math.log(SPOT / STRIKE) + RATE * YEARS) / spread + spread / 2
    return SPOT * NormalDist().cdf(upper) - STRIKE * math.exp(-RATE * YEARS) * NormalDist().cdf(upper - spread)


queue, count = hk.Queue(hk.Context()), 500_000
result = hk.Array.zeros(queue, 2, np.float32)
simulate(queue, result, count, seed=2024)
mean, mean_square = result.to_host(queue)
error = math.sqrt((mean_square - mean**2) / count)

print(f"{mean:.3f} ± {error:.3f} on {queue.device.name}; the formula gives {black_scholes():.3f}")
assert abs(mean - black_scholes()) < 3 * error
