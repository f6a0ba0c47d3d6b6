"""A crop's trial: its layout, the treatments compared, and the ground truth."""

from collections import defaultdict

from fastapi import APIRouter, Request, Response

from edge_app.records.trial import FACTORS
from edge_app.station.growing import crop_edits
from edge_app.station.trials import ground_truth, layouts
from edge_app.station.trials.comparing import start_of
from edge_app.store import captures, crops, readings, trials
from edge_app.web.api.crops import find_crop
from edge_app.web.api.trials import Factors, Trait, get_comparison
from edge_app.web.context import ThisStation
from edge_app.web.pages.bench_map import bench_map
from edge_app.web.pages.trial_charts import agreement_plot, comparison_plot
from edge_app.web.templating import local_time, render

router = APIRouter()

_MOST_TRUTHS_SHOWN = 100


@router.get("/crops/{crop_id}/trial")
def show_trial(
    request: Request,
    station: ThisStation,
    crop_id: str,
    trait: Trait = "fresh_weight_g",
    by: Factors = "",
) -> Response:
    local, comparison = local_time(request), get_comparison(station, crop_id, trait, by)
    with station.store.read() as connection:
        crop = find_crop(connection, crop_id)
        together, found = (
            crops.in_trial_with(connection, crop),
            layouts.trial_plants(connection, crop),
        )
        others = [each for each in crop_edits.listed(connection)[::-1] if each not in together]
        last = readings.last_with_plants(connection, crop)
        capture = captures.get(connection, last.capture_id) if last else None
        drawn = bench_map(connection, capture, local, only=crop) if capture else None
        truths = ground_truth.truths_of(connection, crop, local.zone)
        uploads = {e.upload_id: e.upload_name for e in trials.layout_of(connection, crop.id)}
        _, age_from = start_of(connection, crop, local.zone)
    uploads |= {truth.upload_id: truth.upload_name for truth in truths}
    groups = {tuple(group.levels): index for index, group in enumerate(comparison.groups)}
    cells = {plant.plant_id: vars(plant) for plant in found}
    for plant in (plant for plant in found if plant.laid_out):
        group = groups.get(tuple(map(plant.cell, comparison.factors)))
        cells[plant.plant_id] = vars(plant) | {"group": group}
    pairs = defaultdict(list)
    for truth in truths:
        if truth.estimate is not None:
            pairs[truth.trait].append((truth.estimate, truth.value))
    return render(
        request,
        "trial.html",
        crop=crop,
        together=together,
        others=others,
        comparison=comparison,
        by=by,
        plot=comparison_plot(comparison.groups),
        age_from=age_from,
        map=drawn,
        plants=found,
        cells=cells,
        factors=FACTORS,
        further=layouts.further_columns(found),
        uploads=sorted((each for each in uploads.items() if each[0]), reverse=True),
        truths=sorted(truths, key=lambda truth: truth.id, reverse=True)[:_MOST_TRUTHS_SHOWN],
        agreements=[
            (name, each, agreement_plot(pairs[name]))
            for name, each in ground_truth.agreement_by_trait(truths).items()
        ],
    )
