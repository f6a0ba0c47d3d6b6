"""Records with only the fields that a test cares about."""

from dataclasses import fields

from edge_app.records.crop import Crop, Reading
from edge_app.records.measurement import OutlinedMeasurement


def measurement(**values):
    return _record(OutlinedMeasurement, {"flags": [], "raw_intervals": {}} | values)


def crop(**values):
    return _record(Crop, {"id": "crop", "calibrations": {}, "trim_loss": 0.0} | values)


def reading(**values):
    return Reading(**{"capture_id": "capture", "crop_id": "crop"} | values)


def _record(kind, values):
    return kind(**dict.fromkeys(field.name for field in fields(kind)) | values)
