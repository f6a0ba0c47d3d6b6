"""The training side: networks, data sets, training, evaluation and ONNX export."""

# It turns off ONNX Runtime's reports to its maker, which must happen before that loads.
import edge_app  # noqa: F401
