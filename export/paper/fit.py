"""The paper's training: Adam on batches of 6, for 140 epochs in four stages."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from edge_app.errors import InputError
from edge_app.vision.paper.detections import Detector
from export.evaluation.scores import trait_scores, true_and_estimated
from export.evaluation.spreads import fit_spreads
from export.paper.held_out import detect_in, outcome_of
from export.paper.loss import PaperLoss
from export.paper.network import PaperNetwork
from export.paper.run import Run
from export.paper.samples import BatchSampler, Sample
from export.training.loop import Batch, Job, Schedule, best_device, save_atomically, train
from export.training.splits import Split

BATCH_SIZE = 6
VALIDATION_SHARE = 0.1
_WARM_UP_STEPS = 60
# A checkpoint of the full network is 700 MB, and a GPU ends an epoch in seconds.
_CHECKPOINT_GAP_S = 300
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


def fit_run(run: Run, side_by_side: int = 1) -> None:
    """Trains each model that is not trained yet, from where it stopped."""
    fit_runs([run], side_by_side)


def fit_runs(runs: Sequence[Run], side_by_side: int) -> None:
    """Trains `side_by_side` models at a time. The runs must agree in effort and minutes."""
    for run in runs:
        _prepare(run)
    due = [(run, split) for run in runs for split in run.splits if not run.fitted(split).exists()]
    device = best_device()
    for first in range(0, len(due), side_by_side):
        _fit([_Model(run, split, device) for run, split in due[first : first + side_by_side]])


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


def _prepare(run: Run) -> None:
    """Reads the plants and begins the run, unless its options are wrong."""
    for split in run.splits:
        run.design(split)
    samples = run.samples()
    outlined = sum(not sample.model_labelled for sample in samples)
    lost = [sample.entry.name for sample in samples if not sample.mask.any()]
    run.start_or_resume()
    print(f"Masks: {outlined} read, {len(samples) - outlined - len(lost)} model-labelled.")
    if lost:
        print(f"No plant was found in {', '.join(lost)}: scored, but not trained on.")


class _Model:
    """One split's network in training, with its plants and a record of each finished stage."""

    def __init__(self, run: Run, split: Split, device: torch.device) -> None:
        self.run, self.split, self.device = run, split, device
        self.learning, self.validation = with_validation(run.samples(split.training))
        if len(self.learning) < 2 or not any(sample.bench_m for sample in self.learning):
            raise InputError(f"{run.recipe.data}: too few plants were found on a bench to train on")
        torch.manual_seed(run.recipe.seed)
        self.network = network = PaperNetwork(run.design(split))
        network.centre_on(self.learning)
        self.sampler = BatchSampler(self.learning, network.design.varieties, device)
        self.records: list[dict[str, Any]] = []
        while (result := run.stage_result(split, len(self.records) + 1)).exists():
            state = torch.load(result, map_location="cpu")
            network.load_state_dict(state["network"])
            self.records.append(json.loads(state["record"]))

    def next_job(self) -> Job:
        number = len(self.records) + 1

        def batches(epoch: int) -> Iterator[Batch]:
            rng = np.random.default_rng([self.run.recipe.seed, number, epoch])
            return self.sampler.batches(BATCH_SIZE, rng)

        network, stage = self.network, STAGES[number - 1]
        # Six plants are too few for steady statistics, so the later stages keep the first one's.
        network.learn_only(stage.learning, statistics=number == 1)
        return Job(
            network,
            PaperLoss(network, self.device),
            batches,
            self._checkpoint,
            network.rate_factors(stage.learning_rate),
            checkpoint_gap_s=_CHECKPOINT_GAP_S,
        )

    def finish_stage(self, steps: int, seconds: int) -> None:
        """Scores the network on the validation plants, and saves it as the stage's result."""
        split, varieties = self.split, self.network.design.varieties
        detector = in_pytorch(self.network, self.device)
        outcomes = [
            outcome_of(s, split, detect_in(detector, s), varieties, {}) for s in self.validation
        ]
        record = {
            "steps": steps,
            "epochs": steps * BATCH_SIZE / len(self.sampler),
            "seconds": seconds,
            "validation_nmse": trait_scores(*true_and_estimated(outcomes))["nmse"],
            "spreads": {name: asdict(s) for name, s in fit_spreads(outcomes).items()},
        }
        state = {"network": self.network.state_dict(), "record": json.dumps(record)}
        save_atomically(state, self.run.stage_result(split, len(self.records) + 1))
        self._checkpoint.unlink(missing_ok=True)
        self.records.append(record)
        print(
            f"{split.name}, stage {len(self.records)}: {record['epochs']:.1f} epochs, "
            f"validation NMSE {record['validation_nmse']:.3f}",
            flush=True,
        )

    def finish(self) -> None:
        fitted = {
            "training_plants": len(self.learning),
            "validation_plants": len(self.validation),
            "best_stage": 1 + int(np.argmin([r["validation_nmse"] for r in self.records])),
            "stages": self.records,
        }
        path = self.run.fitted(self.split)
        (partial := path.with_suffix(".partial")).write_text(json.dumps(fitted, indent=2))
        partial.replace(path)

    @property
    def _checkpoint(self) -> Path:
        return self.run.stage_result(self.split, len(self.records) + 1).with_suffix(".checkpoint")


def _fit(models: Sequence[_Model]) -> None:
    """Takes the models through the stages, step for step together."""
    recipe, device = models[0].run.recipe, models[0].device
    steps = math.ceil(max(len(model.sampler) for model in models) / BATCH_SIZE)
    for stages_done, stage in enumerate(STAGES):
        if not (due := [model for model in models if len(model.records) == stages_done]):
            continue
        schedule = SteadySchedule(stage.epochs, steps, stage.learning_rate, weight_decay=0.0)
        started = time.monotonic()
        steps_run = train(
            [model.next_job() for model in due],
            schedule.scaled(recipe.effort),
            f"{', '.join(dict.fromkeys(model.split.name for model in due))}: {stage.title}",
            device,
            most_seconds=60 * (recipe.minutes or math.inf) * stage.epochs / EPOCHS,
        )
        seconds = round(time.monotonic() - started)
        for model in due:
            model.finish_stage(steps_run, seconds)
    for model in models:
        model.finish()
