import numpy as np
import pytest
import torch

from edge_app.errors import InputError
from edge_app.vision.runtime import Network
from export.networks.repvgg import reparameterised
from export.paper.bundles import export_detector
from export.paper.design import Design, Part, Size
from export.paper.fit import EPOCHS, STAGES
from export.paper.loss import PaperLoss
from export.paper.network import PaperNetwork

VARIETIES = ("Aphylion", "Lugano", "Salanova", "Satine")
SIDE_PX = Size.NARROW.dimensions.side_px


def narrow(*without):
    torch.manual_seed(0)
    return PaperNetwork(Design(VARIETIES, Size.NARROW, frozenset(without)))


def loss_of(network):
    return PaperLoss(network, torch.device("cpu"))


def batch():
    """A small and a large square plant."""
    boxes = torch.tensor([[60.0, 60, 90, 90], [40, 30, 120, 110]])
    masks = torch.zeros(2, SIDE_PX, SIDE_PX, dtype=torch.uint8)
    for mask, (left, top, right, bottom) in zip(masks, boxes.int().tolist(), strict=True):
        mask[top:bottom, left:right] = 1
    colour = 220 - masks[..., None] * torch.tensor([160, 60, 170], dtype=torch.uint8)
    log_traits = torch.tensor([[-1.0] * 5, [1.0] * 5])
    return colour, 0.9 - 0.1 * masks, masks, boxes, torch.tensor([1, 3]), log_traits


def test_the_full_network_has_the_papers_size():
    with torch.device("meta"):
        network = reparameterised(PaperNetwork(Design(VARIETIES)))
    megabytes = 4 * sum(parameter.numel() for parameter in network.parameters()) / 1e6
    assert megabytes == pytest.approx(229.1, rel=0.01)


def test_the_full_box_head_never_learns_at_the_rate_that_silences_it():
    with torch.device("meta"):
        network = PaperNetwork(Design(VARIETIES))
    rates = [s.learning_rate * network.rate_factors(s.learning_rate)["roi_heads"] for s in STAGES]

    assert rates == pytest.approx([1.2e-4, 1.2e-4, 1.2e-5, 1.2e-6])
    assert set(narrow().rate_factors(STAGES[0].learning_rate).values()) == {1}
    for start in network.rate_factors(1):
        parts = network.get_submodule(start).modules()
        assert not any(isinstance(part, torch.nn.BatchNorm2d) for part in parts)


@pytest.mark.parametrize("part", Part)
def test_each_switch_changes_the_network_and_leaves_nothing_idle(part):
    network, whole = narrow(part), narrow()
    loss_of(network)(*batch()).backward()
    idle = [name for name, weight in network.named_parameters() if weight.grad is None]
    # SCConv's group norm only feeds a hard gate.
    assert [name for name in idle if ".refine.0.norm." not in name] == []
    if part is Part.R_HEAD:
        maps = torch.rand(2, 16, 14, 14)
        assert not torch.allclose(network.phenotype.head(maps), whole.phenotype.head(maps))
    else:
        assert network.state_dict().keys() < whole.state_dict().keys()


def test_both_streams_cannot_be_off():
    with pytest.raises(InputError, match="not both"):
        narrow(Part.RGB, Part.DEPTH)


def test_the_schedule_is_the_papers():
    assert EPOCHS == 140
    assert [s.learning_rate for s in STAGES] == pytest.approx([1.2e-3 / 10**n for n in range(4)])


def test_the_network_learns_which_plant_has_which_traits():
    network, (*pictures, log_traits) = narrow(), batch()
    optimiser = torch.optim.Adam(network.parameters(), 2e-3)
    losses = []
    for _ in range(40):
        optimiser.zero_grad()
        losses.append(loss_of(network)(*pictures, log_traits))
        losses[-1].backward()
        optimiser.step()
    assert min(losses) < losses[0] / 2
    right, swapped = (loss_of(network)(*pictures, t) for t in (log_traits, log_traits.flip(0)))
    assert swapped > right + 1


def test_the_onnx_file_copes_with_any_number_of_detections(tmp_path):
    """The tracer would freeze a count that the code took from the example."""
    network, (colour, depth_m, *_) = narrow().eval(), batch()
    pictures = [(colour[1].numpy(), depth_m[1].numpy()), (colour[0].numpy(), depth_m[0].numpy())]
    network.roi_heads.box_predictor.cls_score.weight.data *= 30
    with torch.no_grad():
        best = [float(network(*map(torch.from_numpy, picture))[1][0]) for picture in pictures]
    order = np.argsort(best)[::-1]
    network.roi_heads.score_thresh = sum(best) / 2
    about = export_detector(network, [pictures[order[0]]], tmp_path)
    detector = Network(tmp_path / about["file"], about["sha256"], threads=1)
    some, none = (detector(colour=pictures[n][0], depth_m=pictures[n][1]) for n in order)
    assert len(some[0]) > 0
    assert [part.shape for part in none] == [(0, 4), (0,), (0,), (0, 1, 28, 28), (0, 5)]


@pytest.mark.parametrize("stream", [Part.RGB, Part.DEPTH])
def test_a_network_of_one_stream_is_exported_with_both_inputs(stream, tmp_path):
    # On a flat picture, boxes tie and their order is chance.
    random = np.random.default_rng(0)
    colour = random.integers(256, size=(SIDE_PX, SIDE_PX, 3), dtype=np.uint8)
    depth_m = 0.4 + 0.5 * random.random((SIDE_PX, SIDE_PX), np.float32)
    about = export_detector(narrow(stream).eval(), [(colour, depth_m)], tmp_path)
    detector = Network(tmp_path / about["file"], about["sha256"], threads=1)
    boxes, *_ = detector(colour=colour, depth_m=depth_m)
    assert len(boxes) > 0
