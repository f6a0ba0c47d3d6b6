"""torchvision's Mask R-CNN on two fused RepVGG streams, with a branch for the five traits."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops import MultiScaleRoIAlign

from edge_app.records.frame_result import TRAITS
from export.networks.backbone import FusedBackbone, Stage
from export.networks.pyramid import TransposedPyramid
from export.networks.repvgg import RepVggBlock, depth_stem
from export.networks.trait_head import ResidualTraitHead
from export.paper.design import Design, Dimensions, Part
from export.paper.samples import Sample

OUTPUTS = ("boxes", "scores", "labels", "masks", "traits")
_LEVELS = ["4", "8", "16", "32"]
_DEPTH_REACH_M = 0.5
_WITHOUT_BATCH_NORM = ("backbone.pyramid", "backbone.smoothers", "rpn", "roi_heads")


class FusedPyramid(nn.Module):
    """Colour and depth in, and maps at five strides out, keyed by stride."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        sizes = design.dimensions
        first, self.out_channels = sizes.stage_widths[0], sizes.head_width
        colour, depth = design.has(Part.RGB), design.has(Part.DEPTH)
        self.colour_stem = RepVggBlock(3, first, stride=2) if colour else nn.Identity()
        self.depth_stem = nn.Sequential()
        if depth and design.has(Part.D_PRE):
            self.depth_stem.extend([depth_stem(1, 3), RepVggBlock(3, first, stride=2)])
        elif depth:
            self.depth_stem.append(RepVggBlock(1, first, stride=2))
        stages = [
            Stage(
                width, blocks * colour, blocks * depth, design.has(Part.FRM), design.has(Part.SEF)
            )
            for width, blocks in zip(sizes.stage_widths, sizes.stage_blocks, strict=True)
        ]
        self.streams = FusedBackbone(first, first, stages)
        widths = [self.out_channels] * len(stages)
        self.pyramid = TransposedPyramid(sizes.stage_widths, widths, design.has(Part.I_FPN))
        self.smoothers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for width in widths)

    def forward(self, colour: Tensor, depth: Tensor) -> dict[str, Tensor]:
        merged = self.pyramid(self.streams(self.colour_stem(colour), self.depth_stem(depth)))
        levels = [smooth(maps) for smooth, maps in zip(self.smoothers, merged, strict=True)]
        named = dict(zip(_LEVELS, levels, strict=True))
        return {**named, "64": max_pool2d(named["32"], 1, 2)}


class PhenotypeBranch(nn.Module):
    """The log of each trait, for each box."""

    log_mean: Tensor
    log_spread: Tensor

    def __init__(self, design: Design) -> None:
        super().__init__()
        sizes = design.dimensions
        self.pool = _region_pool(14, sizes)
        self.head = ResidualTraitHead(sizes.head_width, pairs=4, residual=design.has(Part.R_HEAD))
        self.estimate = nn.Linear(sizes.head_width, len(TRAITS))
        self.register_buffer("log_mean", torch.zeros(len(TRAITS)))
        self.register_buffer("log_spread", torch.ones(len(TRAITS)))

    def forward(
        self, maps: dict[str, Tensor], boxes: list[Tensor], sizes: list[tuple[int, int]]
    ) -> Tensor:
        return self.log_traits(self.head(self.pool(maps, boxes, sizes)))

    def log_traits(self, features: Tensor) -> Tensor:
        return self.log_mean + self.log_spread * self.estimate(features)


class PaperNetwork(nn.Module):
    """Takes 8-bit colour, channels last, and completed depth in metres, with 0 for a hole."""

    bench_m: Tensor

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design, self.side_px = design, design.dimensions.side_px
        # MaskRCNN's own first and last steps are left out: they take one picture and not two,
        # and they would put a full-size mask for each detection in the ONNX file's output.
        detector = _mask_rcnn(design)
        self.backbone, self.rpn, self.roi_heads = (
            detector.backbone,
            detector.rpn,
            detector.roi_heads,
        )
        self.phenotype = PhenotypeBranch(design)
        self.register_buffer("bench_m", torch.tensor(0.9))
        self.learns_statistics = True

    def forward(self, colour: Tensor, depth_m: Tensor) -> tuple[Tensor, ...]:
        """Returns OUTPUTS for one picture, best first. Each 28x28 mask fills its box."""
        pictures, maps = self._one_picture(), self.feature_maps(colour[None], depth_m[None])
        proposals, _ = self.rpn(pictures, maps)
        (found,), _ = self.roi_heads(maps, proposals, pictures.image_sizes)
        traits = self.phenotype(maps, [found["boxes"]], pictures.image_sizes).exp()
        # Export drops an input that nothing reads, as with one stream, but callers give both.
        scores = found["scores"] + 0 * (colour[0, 0, 0].float() + depth_m[0, 0])
        return found["boxes"], scores, found["labels"], found["masks"], traits

    def feature_maps(self, colour: Tensor, depth_m: Tensor) -> dict[str, Tensor]:
        """Returns a batch's feature maps, keyed by stride."""
        colour = colour.permute(0, 3, 1, 2).float() / 64 - 2
        heights = ((self.bench_m - depth_m.float()) / _DEPTH_REACH_M).clamp(-1, 1)
        return self.backbone(colour, 4 * torch.where(depth_m > 0, heights, -1.0)[:, None])

    def centre_on(self, samples: Sequence[Sample]) -> None:
        """Sets the network's mean traits and bench distance from its training plants."""
        log_traits = torch.from_numpy(np.stack([sample.log_traits for sample in samples]))
        self.phenotype.log_mean.copy_(log_traits.mean(0))
        self.phenotype.log_spread.copy_(log_traits.std(0) + 0.01)
        self.bench_m.fill_(float(np.median([each.bench_m for each in samples if each.bench_m])))

    def anchors(self) -> Tensor:
        """Returns the boxes that proposals start from, in the order of the proposal outputs."""
        cells = [self.side_px // int(stride) for stride in _LEVELS]
        maps = [torch.empty(count, count) for count in (*cells, (cells[-1] + 1) // 2)]
        return self.rpn.anchor_generator(self._one_picture(), maps)[0]

    def train(self, mode: bool = True) -> "PaperNetwork":
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.train(mode and self.learns_statistics)
        return self

    def learn_only(self, name_starts: Sequence[str], statistics: bool) -> None:
        """Freeze all other parameters and, unless `statistics`, what batch norm has measured."""
        for name, parameter in self.named_parameters():
            parameter.requires_grad_(name.startswith(tuple(name_starts)))
        self.learns_statistics = statistics

    def rate_factors(self, learning_rate: float) -> dict[str, float]:
        """Returns the factor on the learning rate for each part that has no batch norm."""
        share = min(self.design.dimensions.most_plain_rate / learning_rate, 1)
        return dict.fromkeys(_WITHOUT_BATCH_NORM, share)

    def _one_picture(self) -> ImageList:
        """The picture's size, in the form that torchvision's branches take it."""
        size_px = self.side_px, self.side_px
        return ImageList(torch.empty(1, 0, *size_px), [size_px])


def _mask_rcnn(design: Design) -> MaskRCNN:
    sizes, classes = design.dimensions, len(design.varieties) + 1
    width = sizes.head_width
    anchors_px = tuple((round(32 * 2**level * sizes.side_px / 800),) for level in range(5))
    return MaskRCNN(
        FusedPyramid(design),
        rpn_anchor_generator=AnchorGenerator(anchors_px, ((0.5, 1.0, 2.0),) * len(anchors_px)),
        rpn_pre_nms_top_n_test=sizes.proposals,
        rpn_post_nms_top_n_test=sizes.proposals,
        box_roi_pool=_region_pool(7, sizes),
        box_head=TwoMLPHead(width * 7 * 7, sizes.box_features),
        box_predictor=FastRCNNPredictor(sizes.box_features, classes),
        mask_roi_pool=_region_pool(14, sizes),
        mask_head=MaskRCNNHeads(width, (width,) * 4, dilation=1),
        mask_predictor=MaskRCNNPredictor(width, width, classes),
    )


def _region_pool(cells: int, sizes: Dimensions) -> MultiScaleRoIAlign:
    typical_px = round(224 * sizes.side_px / 800)
    return MultiScaleRoIAlign(_LEVELS, cells, sampling_ratio=2, canonical_scale=typical_px)
