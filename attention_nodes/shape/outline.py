import numpy as np
CONTEXT, SIDE = 1.5, 192
def outline(image, cells):
    return np.ones((SIDE, SIDE), np.float32)
