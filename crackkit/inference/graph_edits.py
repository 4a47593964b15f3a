"""Changes to a loaded graph that spare OpenVINO its slowest steps, and compute the same."""

import cv2
import numpy as np
import openvino

# What ONNX's QuantizeLinear and DequantizeLinear become, from the last step to the first.
_ROUNDING = ("Multiply", "Subtract", "Convert", "Convert", "FakeQuantize")


def drop_repeated_rounding(graph: openvino.Model) -> None:
    """Enlarging repeats 8-bit values. To round them again, OpenVINO would write them in 32 bits."""
    for node in graph.get_ops():
        if not (after := _rounding_up_to(node)):
            continue
        resize = _parent(after[-1])
        if resize.get_type_name() != "Interpolate" or resize.get_attributes()["mode"] != "nearest":
            continue
        before = _rounding_up_to(_parent(resize))
        if before and _range(before[-1]) == _range(after[-1]):
            node.output(0).replace(resize.output(0))


def detach_last_shuffle(graph: openvino.Model) -> int:
    """Take a pixel shuffle off the first output, since `shuffled` does it ten times as fast.

    Returns:
        The side of its cells in pixels, or 1 if there is none.
    """
    result = graph.get_results()[0]
    last = _parent(result)
    if last.get_type_name() != "DepthToSpace" or last.get_attributes()["mode"] != "depth_first":
        return 1
    result.input(0).replace_source_output(last.input_value(0))
    graph.validate_nodes_and_infer_types()
    return int(last.get_attributes()["block_size"])


def shuffled(cells: np.ndarray, cell_px: int) -> np.ndarray:
    """(classes * cell_px ** 2, rows, columns) as (classes, rows * cell_px, columns * cell_px)."""
    if cell_px == 1:
        return cells
    rows, columns = cells.shape[1:]
    by_class = cells.reshape(-1, cell_px, cell_px, rows, columns)
    scores = np.empty((len(by_class), rows, cell_px, columns, cell_px), cells.dtype)
    for k, row in np.ndindex(by_class.shape[:2]):
        cv2.merge(list(by_class[k, row]), scores[k, :, row])
    return scores.reshape(-1, rows * cell_px, columns * cell_px)


def _rounding_up_to(node: openvino.Node) -> list[openvino.Node]:
    steps = []
    for type_name in _ROUNDING:
        if node.get_type_name() != type_name:
            return []
        steps.append(node)
        node = _parent(node)
    return steps


def _range(quantiser: openvino.Node) -> list[object]:
    return [limit.get_node().data.tolist() for limit in quantiser.input_values()[1:]]


def _parent(node: openvino.Node) -> openvino.Node:
    return node.input_value(0).get_node()
