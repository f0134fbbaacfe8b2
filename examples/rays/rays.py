"""A ray marcher with soft shadows and reflections. Usage: rays.py [HEIGHT [PICTURE.png]]"""

import sys
from typing import Any

import hotkern as hk
import numpy as np

EYE, BALL, RING, BOX = hk.mat((0, 2.2, -6), (0, 1, 0), (-2.3, 0.3, -0.4), (2.3, 0.65, 0))
SUN, TURN = hk.normalize((-0.6, 0.7, -0.45)), hk.mat3(0.8, 0, 0.6, 0, 1, 0, -0.6, 0, 0.8)


def nearest(p: Any) -> Any:  # the distance to the nearest surface, and its colour
    ball = hk.distance(p, BALL) - 1, hk.vec3(0.8, 0.06, 0.03)
    ring = hk.length((hk.length((p - RING).xz) - 0.75, p.y - RING.y)) - 0.3, hk.vec3(0.9, 0.55, 0.05)
    box = hk.length(np.maximum(abs(TURN @ (p - BOX)) - 0.5, 0)) - 0.15, hk.vec3(0.03, 0.2, 0.7)
    floor = p.y, hk.vec3(0.7 if np.floor(p.xz).sum() % 2 else 0.4)
    return min(ball, ring, box, floor, key=lambda surface: surface[0])


def march(origin: Any, direction: Any) -> Any:  # how far the ray goes, or None for the sky, and the light along it
    t, light = 0.02, 1.0
    while t < 40:
        if (gap := nearest(origin + t * direction)[0]) < 1e-4 * t:
            return t, 0.0
        t, light = t + gap, min(light, 10 * gap / t)
    return None, light


@hk.kernel(single_precision=True)
def render(image: Any, depth: Any, eye: Any) -> None:
    x, y, height = hk.global_id(0), hk.global_id(1), image.shape[0]
    p, ray, colour, weight = eye, hk.normalize((x - height, 0.2 * height - y, 1.5 * height)), hk.vec3(), 1.0
    for bounce in range(3):
        t, sky = march(p, ray)[0], hk.mix(hk.vec3(0.75, 0.82, 0.9), hk.vec3(0.1, 0.3, 0.8), max(ray.y, 0) ** 0.6)
        if t is None:
            colour += weight * sky
            break
        p, depth[y, x] = p + t * ray, depth[y, x] if bounce else t
        normal = hk.normalize([nearest(p + step)[0] - nearest(p - step)[0] for step in 1e-3 * hk.identity(3)])
        light = max(hk.dot(normal, SUN), 0) * march(p, SUN)[1] * hk.vec3(1, 0.92, 0.8) + sky * (0.15 + 0.08 * normal.y)
        haze, mirror = min(t / 40, 1) ** 1.5, 0.08 + 0.4 * (1 + hk.dot(ray, normal)) ** 5
        colour += weight * hk.mix(nearest(p)[1] * light * (1 - mirror), sky, haze)
        ray, weight = hk.reflect(ray, normal), weight * mirror * (1 - haze)
    image[y, x] = (255 * np.clip(colour, 0, 1) ** (1 / 2.2)).astype(np.uint8)


queue, height = hk.Queue(hk.Context()), int(sys.argv[1]) if len(sys.argv) > 1 else 100
image, depth = hk.Array.zeros(queue, (height, 2 * height, 3), "u1"), hk.Array.zeros(queue, (height, 2 * height), "f4")
render(queue, image, depth, EYE)
(red, _, blue), gone = (each.to_host(queue)[height // 2, height] for each in (image, depth))
assert abs(gone - (hk.distance(EYE, BALL) - 1)) < 0.01 and red > 1.5 * blue, "the middle ray meets the red ball"
if len(sys.argv) > 2:
    from matplotlib import pyplot

    pyplot.imsave(sys.argv[2], image.to_host(queue))
