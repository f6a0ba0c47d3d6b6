"""The paper's training: Adam on batches of 6, for 140 epochs in four stages."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch

from edge_app.errors import InputError
from edge_app.vision.paper.detections import Detector
from export.evaluation.scores import trait_scores, true_and_estimated
from export.evaluation.spreads import fit_spreads
from export.paper.held_out import detect_in, outcome_of
from export.paper.network import PaperNetwork
from export.paper.run import Run
from export.paper.samples import BatchSampler, Sample
from export.training.loop import Batch, Job, Schedule, best_device, save_atomically, train
from export.training.splits import Split

BATCH_SIZE = 6
VALIDATION_SHARE = 0.1
_WARM_UP_STEPS = 60
_STEMS = ("backbone.colour_stem", "backbone.depth_stem")


@dataclass(frozen=True)
class TrainingStage:
    """`learning` holds the starts of the names of the parameters that are not frozen."""

    title: str
    learning: tuple[str, ...]
    epochs: int
    learning_rate: float


# The paper gives the order, the rates and the sum of the epochs, but not their shares.
STAGES = (
    TrainingStage("everything", ("",), 80, 1.2e-3),
    TrainingStage("the backbone", (*_STEMS, "backbone.streams"), 30, 1.2e-4),
    TrainingStage("the branches", ("rpn", "roi_heads", "phenotype"), 20, 1.2e-5),
    TrainingStage(
        "the backbone's first two stages",
        (*_STEMS, "backbone.streams.stages.0", "backbone.streams.stages.1"),
        10,
        1.2e-6,
    ),
)
EPOCHS = sum(stage.epochs for stage in STAGES)


@dataclass(frozen=True)
class SteadySchedule(Schedule):
    """One rate throughout, but for the first steps, when Adam's estimates are still wild."""

    def rate_at(self, step: int) -> float:
        return self.learning_rate * min((step + 1) / _WARM_UP_STEPS, 1)


def fit_run(run: Run) -> None:
    """Trains each model that is not trained yet, from where it stopped."""
    designs = {split: run.design(split) for split in run.splits}
    samples = run.samples()
    outlined = sum(not sample.model_labelled for sample in samples)
    lost = [sample.entry.name for sample in samples if not sample.mask.any()]
    run.start_or_resume()
    print(f"Masks: {outlined} read, {len(samples) - outlined - len(lost)} model-labelled.")
    if lost:
        print(f"No plant was found in {', '.join(lost)}: scored, but not trained on.")
    for split, design in designs.items():
        if not run.fitted(split).exists():
            torch.manual_seed(run.recipe.seed)
            _fit(run, split, PaperNetwork(design))


def with_validation(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """Those to learn from, and a tenth to validate on that spans the weights."""
    ranked = sorted(samples, key=lambda sample: sample.entry.traits["fresh_weight_g"])
    count = max(round(VALIDATION_SHARE * len(ranked)), 1)
    validation = [ranked[int((n + 0.5) * len(ranked) / count)] for n in range(count)]
    return [s for s in samples if s not in validation and s.mask.any()], validation


def in_pytorch(network: PaperNetwork, device: torch.device) -> Detector:
    network.to(device).eval()

    @torch.no_grad()
    def detector(**inputs: np.ndarray) -> list[np.ndarray]:
        outputs = network(**{name: torch.from_numpy(v).to(device) for name, v in inputs.items()})
        return [output.cpu().numpy() for output in outputs]

    return detector


def _fit(run: Run, split: Split, network: PaperNetwork) -> None:
    device, varieties = best_device(), run.design(split).varieties
    learning, validation = with_validation(run.samples(split.training))
    benches_m = [sample.bench_m for sample in learning if sample.bench_m]
    if len(learning) < 2 or not benches_m:
        raise InputError(f"{run.recipe.data}: too few plants were found on a bench to train on")
    log_traits = torch.from_numpy(np.stack([sample.log_traits for sample in learning]))
    network.phenotype.log_mean.copy_(log_traits.mean(0))
    network.phenotype.log_spread.copy_(log_traits.std(0) + 0.01)
    network.bench_m.fill_(float(np.median(benches_m)))
    sampler = BatchSampler(learning, varieties, device)

    records = []
    for number in range(1, len(STAGES) + 1):
        if not (result := run.stage_result(split, number)).exists():
            record = _train_stage(run, split, number, network, sampler, device)
            detector = in_pytorch(network, device)
            outcomes = [
                outcome_of(s, split, detect_in(detector, s), varieties, {}) for s in validation
            ]
            record["validation_nmse"] = trait_scores(*true_and_estimated(outcomes))["nmse"]
            record["spreads"] = {name: asdict(s) for name, s in fit_spreads(outcomes).items()}
            save_atomically({"network": network.state_dict(), "record": json.dumps(record)}, result)
            result.with_suffix(".checkpoint").unlink(missing_ok=True)
        state = torch.load(result, map_location="cpu")
        network.load_state_dict(state["network"])
        records.append(record := json.loads(state["record"]))
        print(
            f"{split.name}, stage {number}: {record['epochs']:.1f} epochs, "
            f"validation NMSE {record['validation_nmse']:.3f}",
            flush=True,
        )
    fitted = {
        "training_plants": len(learning),
        "validation_plants": len(validation),
        "best_stage": 1 + int(np.argmin([record["validation_nmse"] for record in records])),
        "stages": records,
    }
    (partial := run.fitted(split).with_suffix(".partial")).write_text(json.dumps(fitted, indent=2))
    partial.replace(run.fitted(split))


def _train_stage(
    run: Run,
    split: Split,
    number: int,
    network: PaperNetwork,
    sampler: BatchSampler,
    device: torch.device,
) -> dict[str, Any]:
    stage, recipe = STAGES[number - 1], run.recipe

    def batches(epoch: int) -> Iterator[Batch]:
        rng = np.random.default_rng([recipe.seed, number, epoch])
        # torchvision draws the boxes that it learns from with PyTorch's global generator.
        torch.manual_seed(rng.integers(2**31))
        return sampler.batches(BATCH_SIZE, rng)

    # Six plants are too few for steady statistics, so the later stages keep the first one's.
    network.learn_only(stage.learning, statistics=number == 1)
    checkpoint = run.stage_result(split, number).with_suffix(".checkpoint")
    steps = math.ceil(len(sampler) / BATCH_SIZE)
    schedule = SteadySchedule(stage.epochs, steps, stage.learning_rate, weight_decay=0.0)
    started = time.monotonic()
    steps_run = train(
        [Job(network, network.loss, batches, checkpoint, graphed=False)],
        schedule.scaled(recipe.effort),
        f"{split.name}: {stage.title}",
        device,
        most_seconds=60 * (recipe.minutes or math.inf) * stage.epochs / EPOCHS,
    )
    seconds = round(time.monotonic() - started)
    return {"steps": steps_run, "epochs": steps_run / steps, "seconds": seconds}
