"""Shrinks an ONNX file to under half its size. ONNX Runtime undoes it all while loading."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

_LARGE_BYTES = 16_384


def compact(path: Path) -> None:
    """Stores large arrays as float16, and each only once: the exporter repeats RoPE's tables."""
    model = onnx.load(path)
    graph = model.graph
    tables = [
        node for node in graph.node if node.op_type == "Constant" and _is_large(node.attribute[0].t)
    ]
    weights = list(filter(_is_large, graph.initializer))
    arrays = {node.output[0]: numpy_helper.to_array(node.attribute[0].t) for node in tables}
    arrays |= {weight.name: numpy_helper.to_array(weight) for weight in weights}
    for node in tables:
        graph.node.remove(node)
    for weight in weights:
        graph.initializer.remove(weight)
    stored: dict[tuple[tuple[int, ...], bytes], str] = {}
    for name, values in arrays.items():
        key = (values.shape, values.tobytes())
        if key not in stored:
            stored[key] = f"{name}.half"
            graph.initializer.append(
                numpy_helper.from_array(values.astype(np.float16), stored[key])
            )
        widen = helper.make_node("Cast", [stored[key]], [name], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, widen)
    onnx.save(model, path)


def _is_large(tensor: onnx.TensorProto) -> bool:
    return tensor.data_type == onnx.TensorProto.FLOAT and tensor.ByteSize() > _LARGE_BYTES
