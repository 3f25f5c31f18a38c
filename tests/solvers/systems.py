"""Small matting problems, and the obvious way to assemble and read their systems."""

import numpy as np
import scipy.ndimage
import scipy.sparse


def problem(seed, height=45, width=58, band=7.0):
    """A soft disc over a textured background, in 8 bits, with its trimap."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    inside = min(height, width) / 3 - np.hypot(y - height / 2, x - width / 2)
    alpha = np.clip(0.5 + inside / 5, 0, 1)[..., None]
    front, back = (
        rng.uniform(0.2, 0.8, 3)
        + scipy.ndimage.gaussian_filter(rng.normal(0, 0.4, (height, width, 3)), (2, 2, 0))
        for _ in range(2)
    )
    colours = np.round(np.clip(alpha * front + (1 - alpha) * back, 0, 1) * 255) / 255
    trimap = np.select([inside > band, inside < -band], [255, 0], 128)
    return colours.astype(np.float32), trimap.astype(np.uint8)


def plain_laplacian(colours, window=3, spacing=1, epsilon=1e-7):
    height, width, _ = colours.shape
    numbers, pixels = np.arange(height * width).reshape(height, width), window * window
    matrix = scipy.sparse.lil_array((height * width, height * width))
    for top in sorted({*range(0, height - window, spacing), height - window}):
        for left in sorted({*range(0, width - window, spacing), width - window}):
            part = np.s_[top : top + window, left : left + window]
            centred = colours[part].reshape(pixels, 3).astype(float)
            centred -= centred.mean(axis=0)
            fit = centred @ np.linalg.solve(centred.T @ centred + epsilon * np.eye(3), centred.T)
            matrix[np.ix_(numbers[part].ravel(), numbers[part].ravel())] += np.eye(pixels) - 1 / pixels - fit
    return matrix.tocsr()


def _places(system):
    """The row and the column of each entry of a packed vector."""
    within = np.indices((4, 4)).reshape(2, 1, 16)
    return 4 * system.bricks.T[..., None] + within


def spread(system, packed):
    """A packed vector as a field."""
    field = system.new_field()
    field[tuple(_places(system) + system.radius)] = packed
    return field


def pack(system, field):
    return field[tuple(_places(system) + system.radius)]


def unpacked(system, packed):
    """A packed vector's entries for the unknown pixels, in raster order."""
    field, radius = spread(system, packed), system.radius
    height, width = system.trimap.shape
    return field[radius : radius + height, radius : radius + width][system.trimap == 128]
