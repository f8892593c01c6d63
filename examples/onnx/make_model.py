"""Writes a small network with a dynamic batch. One of its layers meets a real bug of PyTorch.

python examples/onnx/make_model.py model.onnx
./convcheck import --axis batch=2 model.onnx
./convcheck check --no-known --backend pytorch --axis batch=2 --file model.onnx
"""

import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper

WEIGHTS = {"w1": (8, 3, 3, 3), "b1": (8,), "w2": (8, 2, 4, 4)}
NODES = [
    helper.make_node("Conv", ["x", "w1", "b1"], ["a"], strides=[2, 2], auto_pad="SAME_UPPER"),
    helper.make_node("Relu", ["a"], ["b"]),
    helper.make_node("LRN", ["b"], ["c"], size=5, alpha=0.001),
    helper.make_node(
        "AveragePool",
        ["c"],
        ["d"],
        kernel_shape=[3, 3],
        strides=[2, 2],
        ceil_mode=1,
        count_include_pad=1,
    ),
    helper.make_node("ConvTranspose", ["d", "w2"], ["e"], strides=[2, 2], pads=[1] * 4, group=2),
    helper.make_node("MaxPool", ["e"], ["f"], kernel_shape=[2, 2], dilations=[1, 2]),
    helper.make_node("GlobalAveragePool", ["f"], ["y"]),
]

graph = helper.make_graph(
    NODES,
    "example",
    [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", 3, 16, 16])],
    [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, ["batch", 4, 1, 1])],
    [numpy_helper.from_array(np.ones(shape, np.float32), name) for name, shape in WEIGHTS.items()],
)
onnx.save(helper.make_model(graph), sys.argv[1])
