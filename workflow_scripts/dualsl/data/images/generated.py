"""Small labelled images from a known distribution, for runs that need no download."""

import numpy as np

COLOURS = {"warm": (190, 100, 80), "cool": (80, 120, 190)}
# Each shape is a condition on the distances from its centre, in half-sides: mirroring keeps it.
SHAPES = {
    "disc": lambda down, across: np.hypot(down, across) < 0.6,
    "ring": lambda down, across: abs(np.hypot(down, across) - 0.65) < 0.2,
    "bar": lambda down, across: (down < 0.3) & (across < 0.8),
    "pillar": lambda down, across: (across < 0.3) & (down < 0.8),
    "cross": lambda down, across: (abs(down - across) < 0.2) & (down < 0.8),
}
CLASSES = tuple(f"{colour} {shape}" for colour in COLOURS for shape in SHAPES)

MAX_SHIFT = 0.2  # half-sides
BACKGROUND = 50
# Standard deviations, in pixel values. The colours overlap, so some error is unavoidable.
COLOUR_NOISE = 48
BACKGROUND_NOISE = 10
PIXEL_NOISE = 12


def generate(count: int, side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """uint8 images [count, 3, side, side] and int64 labels [count], balanced and shuffled."""
    labels = rng.permutation(count) % len(CLASSES)
    colour, shape = np.divmod(labels, len(SHAPES))
    centres = rng.uniform(-MAX_SHIFT, MAX_SHIFT, (2, count, 1))
    rows, columns = abs((2 * np.arange(side) + 1) / side - 1 - centres)
    masks = np.stack([inside(rows[:, :, None], columns[:, None]) for inside in SHAPES.values()])
    foreground = rng.normal(np.array(list(COLOURS.values()))[colour], COLOUR_NOISE)
    background = rng.normal(BACKGROUND, BACKGROUND_NOISE, (count, 1, 1, 1))
    clean = np.where(masks[shape, np.arange(count), None], foreground[..., None, None], background)
    return rng.normal(clean, PIXEL_NOISE).round().clip(0, 255).astype(np.uint8), labels
