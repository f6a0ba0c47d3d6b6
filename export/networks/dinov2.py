"""DINOv2, whose features teach the finder and the tomato network. No bundle holds it."""

import torch
from torch import Tensor, nn

from export.networks.imagenet import ImageNetScale

DINOV2 = "facebook/dinov2-small"
FEATURES, PATCH_PX = 384, 14


class Dinov2(nn.Module):
    """Gives FEATURES numbers for each patch of square pictures. Its weights come from the hub."""

    def __init__(self) -> None:
        from transformers import Dinov2Model

        super().__init__()
        self.scale, self.model = ImageNetScale(), Dinov2Model.from_pretrained(DINOV2).eval()

    @torch.no_grad()
    def forward(self, colour: Tensor) -> Tensor:
        """Takes colour from 0 to 255. Channels come first, in and out."""
        cells = colour.shape[-1] // PATCH_PX
        tokens = self.model(self.scale(colour)).last_hidden_state[:, 1:]
        return tokens.transpose(1, 2).unflatten(2, (cells, cells))
