"""A lattice Boltzmann flow that sheds vortices behind a cylinder. Usage: flow.py [HEIGHT [PICTURE.png]]"""

import sys
from typing import Any

import hotkern as hk
import numpy as np

STEPS = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]  # the opposite of step k is step 8 - k
DIRECTIONS, WEIGHTS = hk.mat(*STEPS), hk.vec(1, 4, 1, 4, 16, 4, 1, 4, 1) / 36
WIND = hk.vec2(0.1, 0)


def equilibrium(density: Any, velocity: Any) -> Any:
    along = 3 * (DIRECTIONS @ velocity)
    return density * WEIGHTS * (1 + along + along * along / 2 - 1.5 * hk.dot(velocity, velocity))


class Tunnel:
    def __init__(self, queue: hk.Queue, height: int, reynolds: float) -> None:
        y, x = np.mgrid[:height, : 3 * height]
        self.solid = hk.Array(queue, np.hypot(x - 0.45 * height, y - 0.49 * height) < height / 14)
        self.old, self.new = (hk.Array(queue, np.tile(equilibrium(1, WIND), (*x.shape, 1))) for _ in range(2))
        self.rate = 1 / (0.5 + 3 * float(WIND.x) * height / 7 / reynolds)

    @hk.kernel(global_size=lambda self: self.solid.shape[::-1])
    def advance(self: Any, gust: float) -> None:
        x, y = hk.global_id(0), hk.global_id(1)
        height, width = self.solid.shape
        f = hk.vec([self.old[(y - dy) % height, (x - dx) % width, k] for k, (dx, dy) in enumerate(STEPS)])
        density = f.sum()
        velocity = WIND + (0, gust) if x < 2 else f @ DIRECTIONS / density  # a fan blows in the first columns
        relaxed = hk.mix(f, equilibrium(density, velocity), 1.0 if x < 2 else self.rate)
        self.new[y, x] = f[::-1] if self.solid[y, x] else relaxed


queue, height = hk.Queue(hk.Context()), int(sys.argv[1]) if len(sys.argv) > 1 else 48
tunnel = Tunnel(queue, height, reynolds=1.1 * height + 30)
for step in range(90 * height):
    tunnel.advance(queue, 0.03 if step < 5 * height else 0.0)
    tunnel.old, tunnel.new = tunnel.new, tunnel.old

f, solid = tunnel.old.to_host(queue), tunnel.solid.to_host(queue)
u, v = np.moveaxis(f @ np.array(STEPS) / f.sum(2, keepdims=True), 2, 0) * ~solid
wake = v[height // 2, height : 5 * height // 2]
assert abs(f.sum(2).mean(dtype=float) - 1) < 1e-3, "the mass is conserved"
assert min(wake.max(), -wake.min()) > 0.1 * WIND.x, "the wake swings both ways, long after the gust"
assert Tunnel.advance.trace_count == 1, "new attributes and arguments compile nothing"
print(f"The wake swings across the wind at up to {abs(wake).max() / WIND.x:.0%} of its speed.")

if len(sys.argv) > 2:
    from matplotlib import pyplot

    curl = np.ma.array(np.gradient(v, axis=1) - np.gradient(u, axis=0), mask=solid)[:, 4:-4]
    colours = pyplot.get_cmap("RdBu").with_extremes(bad="0.2")
    pyplot.imsave(sys.argv[2], curl, cmap=colours, vmin=-1.8 / height, vmax=1.8 / height)
