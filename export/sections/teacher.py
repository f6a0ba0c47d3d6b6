"""DINOv2's features of the photographed sections, which the network learns to predict.

Labels say only what is gel or scar. The features also tell wall, core, seed and glare apart.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from export.sections.example import Example

DINOV2 = "facebook/dinov2-small"
CHANNELS, CELLS = 24, 24
_PATCH_PX = 14
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@torch.no_grad()
def describe(examples: Sequence[Example]) -> Tensor:
    """Returns the principal components of DINOv2's features, of variance 1 together.

    Their shape is example x CHANNELS x CELLS x CELLS.
    """
    from transformers import Dinov2Model

    model = Dinov2Model.from_pretrained(DINOV2).eval()
    cells, fruits = [], []
    for example in examples:
        view = cv2.resize(example.colour * example.fruit[..., None], (CELLS * _PATCH_PX,) * 2)
        pixels = torch.tensor((view / 255 - _MEAN) / _SPREAD).float().permute(2, 0, 1)
        # The mean with the view upside down loses what the features say of position alone.
        tokens = model(torch.stack([pixels, pixels.flip(1, 2)])).last_hidden_state[:, 1:]
        cells.append((tokens[0] + tokens[1].flip(0)) / 2)
        fruits.append(cv2.resize(example.fruit, (CELLS, CELLS)).ravel() > 0)
    features, on_fruit = torch.stack(cells), torch.from_numpy(np.array(fruits))
    # Less each fruit's own mean, which is its variety and lamp, and not its tissue.
    features -= (features * on_fruit[..., None]).sum(1, keepdim=True) / on_fruit.sum(1)[
        :, None, None
    ]
    axes = torch.linalg.svd(features[on_fruit], full_matrices=False).Vh[:CHANNELS]
    components = features @ axes.T
    components /= components[on_fruit].std()
    return components.transpose(1, 2).reshape(-1, CHANNELS, CELLS, CELLS)
