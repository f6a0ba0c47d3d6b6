"""Everything that runs on the station."""

import os

# ONNX Runtime reports to its maker under a lasting identifier, unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
