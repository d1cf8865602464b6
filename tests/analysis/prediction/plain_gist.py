"""GIST as it is defined: one full inverse FFT for each filter. The benchmark times this too."""

from functools import cache

import numpy as np
from scipy import fft

from analysis.features.gist import CELLS, MARGIN_PX, SIDE_PX, gabor_gains, prefiltered

_gains = cache(gabor_gains)


def plain_gist(pixels):
    spectrum, inside, cell = fft.fft2(prefiltered(pixels)), slice(MARGIN_PX, -MARGIN_PX), SIDE_PX // CELLS
    responses = (np.abs(fft.ifft2(spectrum * gains))[inside, inside] for gains in _gains())
    return np.ravel([response.reshape(CELLS, cell, CELLS, cell).mean(axis=(1, 3)) for response in responses])
