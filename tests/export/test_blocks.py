import pytest
import torch
from torch import nn

from edge_app.errors import ModelError
from export.networks.backbone import FusedBackbone, Stage
from export.networks.fusion import FeatureRectification, SqueezeExciteFusion
from export.networks.pyramid import TransposedPyramid
from export.networks.repvgg import RepVggBlock, depth_stem, reparameterised
from export.networks.trait_head import ResidualTraitHead
from export.onnx_export import export_checked


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    "block",
    [RepVggBlock(8, 8), RepVggBlock(8, 16, stride=2), depth_stem(8, 8)],
    ids=["same", "halved", "stem"],
)
def test_folding_leaves_one_convolution_that_gives_the_same(block):
    network, maps = nn.Sequential(block), 2 * torch.randn(4, 8, 11, 14) + 1
    network(maps)
    for parameter in network.parameters():
        nn.init.normal_(parameter, 0.2, 0.3)

    folded = reparameterised(reparameterised(network))

    assert [type(layer) for layer in folded[0]] == [nn.Conv2d, nn.ReLU]
    torch.testing.assert_close(folded(maps), network.eval()(maps), atol=1e-4, rtol=1e-4)


def test_rectification_adds_a_bounded_share_of_the_other_stream():
    colour, depth = torch.rand(2, 2, 8, 6, 6) + 0.1

    new_colour, new_depth = FeatureRectification(8)(colour, depth)

    for share in ((new_colour - colour) / depth, (new_depth - depth) / colour):
        assert 0 < share.min() < share.max() < 1


def test_fusion_learns_from_both_streams():
    streams = torch.rand(2, 2, 16, 6, 6, requires_grad=True)
    SqueezeExciteFusion(16)(*streams).square().sum().backward()
    assert streams.grad.flatten(1).abs().sum(1).min() > 0


class Whole(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = FusedBackbone(3, 1, [Stage(16, 2, 1), Stage(32, 1, 1)])
        self.pyramid = TransposedPyramid([16, 32], [8, 16])
        self.head = ResidualTraitHead(8, pairs=2)

    def forward(self, colour, depth):
        return self.head(self.pyramid(self.backbone(colour, depth))[0])


def test_every_block_exports_and_agrees_with_onnx_runtime(tmp_path):
    example = {"colour": torch.rand(2, 3, 16, 16), "depth": torch.rand(2, 1, 16, 16)}
    assert len(export_checked(Whole(), example, ["traits"], tmp_path / "whole.onnx", {})) == 64


def test_an_export_that_disagrees_is_refused(tmp_path):
    class TwoFaced(nn.Module):
        def forward(self, maps):
            return maps * (1.1 if torch.onnx.is_in_onnx_export() else 1.2)

    with pytest.raises(ModelError, match="disagree"):
        export_checked(TwoFaced(), {"maps": torch.ones(3)}, ["out"], tmp_path / "bad.onnx", {})
    assert not list(tmp_path.iterdir())
