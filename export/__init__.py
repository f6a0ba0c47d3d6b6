"""The training side: networks, data sets, training, evaluation and ONNX export."""
