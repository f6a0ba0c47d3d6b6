import pytest
import torch

from export.training.loop import Job, Schedule, train, trained_weights

SCHEDULE = Schedule(rounds=4, steps_a_round=40, learning_rate=0.2, weight_decay=0)


def fit_line(checkpoint, interrupted_in_round=None):
    torch.manual_seed(0)
    network = torch.nn.Linear(1, 1)

    def batches(round_number):
        if round_number == interrupted_in_round:
            raise KeyboardInterrupt
        return zip(torch.randn(40, 8, 1, generator=torch.Generator().manual_seed(round_number)))

    job = Job(network, lambda x: (network(x) - 3 * x).square().mean(), batches, checkpoint)
    train([job], SCHEDULE, "Line", torch.device("cpu"))
    return trained_weights(checkpoint)["weight"].item()


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path):
    unbroken = fit_line(tmp_path / "unbroken.pt")
    with pytest.raises(KeyboardInterrupt):
        fit_line(tmp_path / "broken.pt", interrupted_in_round=2)

    assert fit_line(tmp_path / "broken.pt", interrupted_in_round=0) == unbroken
    assert unbroken == pytest.approx(3, abs=0.01)
