"""The scale of colour that networks pretrained on ImageNet expect."""

import torch
from torch import Tensor, nn

_MEAN, _SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


class ImageNetScale(nn.Module):
    """Standardises colour that runs from 0 to 255, with channels first."""

    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, constant in {"mean": _MEAN, "spread": _SPREAD}.items():
            self.register_buffer(name, torch.tensor(constant).view(-1, 1, 1), persistent=False)

    def forward(self, colour: Tensor) -> Tensor:
        return (colour.float() - self.mean) / self.spread
