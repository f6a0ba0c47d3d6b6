"""Commands that measure frames from files."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from edge_app.cli import options
from edge_app.cli.file_options import Overlay, takes_files
from edge_app.cli.output import complain, counted, say, with_progress
from edge_app.errors import InputError

if TYPE_CHECKING:
    from edge_app.camera.sources import Source

app = typer.Typer()

BenchDistance = Annotated[
    float | None,
    typer.Option(
        metavar="METRES",
        parser=options.number_between("--bench-distance", 0.2, 5),
        help="The distance from camera to bench, for frames in which leaves hide it.",
    ),
]


@app.command()
@takes_files
def measure(
    sources: list["Source"],
    bench_distance: BenchDistance = None,
    model: options.Model = None,
    overlay: Overlay = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure the plants in pictures or a recording. Stores nothing."""
    from edge_app.cli import reports
    from edge_app.cli.measuring import measure_sources
    from edge_app.records.frame_result import Bench, Prior
    from edge_app.settings.loading import load_settings

    settings = load_settings()
    # Frames in a folder may have nothing to do with each other, so none is another's prior.
    prior = Prior(Bench(bench_distance) if bench_distance else None)
    outcomes = measure_sources(sources, model or settings.model, settings, prior)
    total = None if any(source.is_recording for source in sources) else len(sources)
    overlays = overlay and reports.OverlayFolder(overlay)
    failed = False
    for outcome in with_progress(outcomes, "Measuring", total):
        if isinstance(outcome, str):
            complain(outcome)
            failed = True
            continue
        (reports.print_json if as_json else reports.print_table)(*outcome)
        if overlays:
            overlays.save(*outcome)
        # Its picture would otherwise stay in memory while the next two are measured.
        del outcome
    raise typer.Exit(failed)


@app.command()
@takes_files
def ingest(
    sources: list["Source"],
    bench_distance: BenchDistance = None,
    model: options.Model = None,
    taken_at: Annotated[
        str | None,
        typer.Option(metavar="ISO", help="The first frame's time, in place of EXIF or its name."),
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="1h", help="The time between frames, from --taken-at.")
    ] = None,
    camera: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The series to add to; by default one for each lens."),
    ] = None,
) -> None:
    """Measure and store pictures or a recording. Run it again to correct an import."""
    from edge_app.camera.timestamps import parse_duration, parse_time
    from edge_app.settings.loading import load_settings
    from edge_app.settings.schema import CAMERA_NAME
    from edge_app.station.capturing.ingest import Import, ingest
    from edge_app.station.measuring import load_measurer
    from edge_app.station.station import open_station

    settings = load_settings()
    if camera is not None and not CAMERA_NAME.fullmatch(camera):
        raise InputError("--camera takes up to 40 letters, digits, dots, dashes and underscores")
    start = None if taken_at is None else parse_time(taken_at, settings.zone)
    wanted = Import(start, None if every is None else parse_duration(every), camera, bench_distance)
    total = None if any(source.is_recording for source in sources) else len(sources)
    _, measurer = load_measurer(model or settings.model, settings.threads)
    tally: Counter[str] = Counter()
    with open_station(settings, measurer) as station:
        for outcome in with_progress(ingest(station, sources, wanted), "Storing", total):
            capture = outcome.capture
            if outcome.error or (capture and capture.failure):
                complain(f"{outcome.source}: {capture.cause}" if capture else outcome.error)
                tally["failed"] += 1
            elif capture:
                when = f"{capture.captured_at.astimezone(settings.zone):%Y-%m-%d %H:%M:%S}"
                plants = counted(capture.plant_count or 0, "plant")
                print(f"{outcome.source}: {plants} at {when}, camera {capture.camera}", flush=True)
                tally["corrected" if outcome.corrected else "stored"] += 1
            else:
                if outcome.remark:
                    say(f"{outcome.source}: {outcome.remark}")
                tally["skipped as already stored"] += 1
    if tally.total() > 1 or not tally["failed"]:
        say(", ".join(f"{number} {what}" for what, number in tally.items()))
    raise typer.Exit(tally["failed"] > 0)
