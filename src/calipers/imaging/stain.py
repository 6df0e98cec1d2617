"""The colours of a stained micrograph (3, H, W): the white of its bare glass, and the hue of its objects."""

import numpy as np

from calipers.imaging.tiling import thinned

_GLASS_SHARE = 0.01
_LEAST_DENSITY = 0.01
_LEAST_DYE_RATIO = 1.25


def white_of(image: np.ndarray) -> np.ndarray:
    """The mean colour of the brightest pixels."""
    colours = thinned(image).reshape(3, -1)
    light = colours.sum(0)
    return colours[:, light >= np.quantile(light, 1 - _GLASS_SHARE)].mean(1).clip(min=1)


def hue_of(colours: np.ndarray, white: np.ndarray) -> float:
    """Of pixels (3, K): the log of red's optical density over blue's. More or less of one dye leaves it as it is."""
    red, _, blue = _densities(colours, white)
    return float(np.log(red / blue))


def are_dyed(colours: np.ndarray, white: np.ndarray) -> bool:
    """Whether pixels (3, K) absorb one colour more than another. Cells under phase contrast don't, under any lamp."""
    densities = _densities(colours, white)
    return bool(densities.max() > _LEAST_DYE_RATIO * densities.min())


def _densities(colours: np.ndarray, white: np.ndarray) -> np.ndarray:
    return np.log(white / colours.mean(1).clip(min=1)).clip(min=_LEAST_DENSITY)


def restained(image: np.ndarray, white: np.ndarray, new_white: np.ndarray, hue_shift: float = 0) -> np.ndarray:
    if not hue_shift and (white == new_white).all():
        return image
    density_gains = np.exp([[hue_shift / 2], [0], [-hue_shift / 2]])
    tables = new_white[:, None] * (np.arange(256) / white[:, None]) ** density_gains
    tables = np.rint(tables).clip(max=255).astype(np.uint8)
    return np.stack([table[channel] for table, channel in zip(tables, image, strict=True)])
