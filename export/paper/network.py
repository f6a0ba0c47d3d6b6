"""torchvision's Mask R-CNN on two fused RepVGG streams, with a branch for the five traits."""

from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d, smooth_l1_loss
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops import MultiScaleRoIAlign, box_iou

from edge_app.records.frame_result import TRAITS
from export.networks.backbone import FusedBackbone, Stage
from export.networks.pyramid import TransposedPyramid
from export.networks.repvgg import RepVggBlock, depth_stem
from export.networks.trait_head import ResidualTraitHead
from export.paper.design import Design, Dimensions, Part
from export.training.loop import half_precision

OUTPUTS = ("boxes", "scores", "labels", "masks", "traits")
_LEVELS = ["4", "8", "16", "32"]
_TRAIT_BOXES_A_PLANT = 8
_DEPTH_REACH_M = 0.5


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
        with half_precision(colour.device) if self.training else nullcontext():
            merged = self.pyramid(self.streams(self.colour_stem(colour), self.depth_stem(depth)))
            levels = [smooth(maps) for smooth, maps in zip(self.smoothers, merged, strict=True)]
        # torchvision computes boxes in the maps' type, and bfloat16 would round them to 4 px.
        named = {stride: maps.float() for stride, maps in zip(_LEVELS, levels, strict=True)}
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
        pooled = self.head(self.pool(maps, boxes, sizes))
        return self.log_mean + self.log_spread * self.estimate(pooled)


class PaperNetwork(nn.Module):
    """Takes 8-bit colour, channels last, and completed depth in metres, with 0 for a hole."""

    bench_m: Tensor

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.side_px = design.dimensions.side_px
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
        """OUTPUTS for one picture, best first. Each 28x28 mask fills its box."""
        pictures, maps = self._see(colour[None], depth_m[None])
        proposals, _ = self.rpn(pictures, maps)
        (found,), _ = self.roi_heads(maps, proposals, pictures.image_sizes)
        traits = self.phenotype(maps, [found["boxes"]], pictures.image_sizes).exp()
        return found["boxes"], found["scores"], found["labels"], found["masks"], traits

    def loss(
        self,
        colour: Tensor,
        depth_m: Tensor,
        masks: Tensor,
        boxes: Tensor,
        labels: Tensor,
        log_traits: Tensor,
    ) -> Tensor:
        """Mask R-CNN's five losses plus the traits', for a batch with one plant a picture."""
        pictures, maps = self._see(colour, depth_m)
        targets = [
            {"masks": mask[None], "boxes": box[None], "labels": label[None]}
            for mask, box, label in zip(masks, boxes, labels, strict=True)
        ]
        proposals, proposal_losses = self.rpn(pictures, maps, targets)
        _, head_losses = self.roi_heads(maps, proposals, pictures.image_sizes, targets)
        regions = [_best_boxes(*pair) for pair in zip(proposals, boxes, strict=True)]
        wanted = torch.cat(
            [row.expand(len(r), -1) for row, r in zip(log_traits, regions, strict=True)]
        )
        errors = (
            self.phenotype(maps, regions, pictures.image_sizes) - wanted
        ) / self.phenotype.log_spread
        trait_loss = 2 * smooth_l1_loss(errors, torch.zeros_like(errors), beta=0.1)
        return torch.stack([*proposal_losses.values(), *head_losses.values(), trait_loss]).sum()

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

    def _see(self, colour: Tensor, depth_m: Tensor) -> tuple[ImageList, dict[str, Tensor]]:
        colour = colour.permute(0, 3, 1, 2).float() / 64 - 2
        heights = ((self.bench_m - depth_m.float()) / _DEPTH_REACH_M).clamp(-1, 1)
        relief = 4 * torch.where(depth_m > 0, heights, -1.0)[:, None]
        sizes = [(self.side_px, self.side_px)] * int(colour.shape[0])
        return ImageList(colour, sizes), self.backbone(colour, relief)


def _best_boxes(proposals: Tensor, box: Tensor) -> Tensor:
    """The true box, and the proposals closest to it; it stands in for any that miss the plant."""
    overlaps, best = box_iou(proposals, box[None])[:, 0].topk(
        min(_TRAIT_BOXES_A_PLANT - 1, len(proposals))
    )
    return torch.cat([box[None], torch.where(overlaps[:, None] > 0.5, proposals[best], box)])


def _mask_rcnn(design: Design) -> MaskRCNN:
    sizes, classes = design.dimensions, len(design.varieties) + 1
    width = sizes.head_width
    anchors_px = tuple((round(32 * 2**level * sizes.side_px / 800),) for level in range(5))
    return MaskRCNN(
        FusedPyramid(design),
        rpn_anchor_generator=AnchorGenerator(anchors_px, ((0.5, 1.0, 2.0),) * len(anchors_px)),
        rpn_pre_nms_top_n_train=2 * sizes.proposals,
        rpn_post_nms_top_n_train=2 * sizes.proposals,
        rpn_pre_nms_top_n_test=sizes.proposals,
        rpn_post_nms_top_n_test=sizes.proposals,
        box_roi_pool=_region_pool(7, sizes),
        box_head=TwoMLPHead(width * 7 * 7, sizes.box_features),
        box_predictor=FastRCNNPredictor(sizes.box_features, classes),
        box_batch_size_per_image=sizes.boxes_a_picture,
        mask_roi_pool=_region_pool(14, sizes),
        mask_head=MaskRCNNHeads(width, (width,) * 4, dilation=1),
        mask_predictor=MaskRCNNPredictor(width, width, classes),
    )


def _region_pool(cells: int, sizes: Dimensions) -> MultiScaleRoIAlign:
    typical_px = round(224 * sizes.side_px / 800)
    return MultiScaleRoIAlign(_LEVELS, cells, sampling_ratio=2, canonical_scale=typical_px)
