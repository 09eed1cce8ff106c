"""Small ONNX detectors with the inputs, outputs and metadata of Ultralytics' exports. They look at the pixels."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_STRIDE = 4


class _Graph:
    def __init__(self):
        self.nodes, self.constants = [], []

    def __call__(self, operator, *inputs, **attributes):
        names = [one if isinstance(one, str) else self._constant(np.asarray(one)) for one in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, values):
        values = values.astype(np.float32 if values.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return self.constants[-1].name


def _patches(op, pixels, classes, longest):
    """For each class and anchor: the middle and size of the patch of its colour, and a score if it is at the middle."""
    lead = op("Sub", pixels, op("Mul", op("Sub", op("ReduceSum", pixels, [1]), pixels), 0.5))
    lead = op("Slice", op("Sub", lead, op("Sub", op("ReduceMax", pixels, axes=[1]), pixels)), [0], [classes], [1])
    gaps = op("Cast", op("Less", lead, 0.3), to=TensorProto.FLOAT)
    ones = op("Add", op("Mul", gaps, 0.0), 1.0)

    def at_anchors(values, axis=2, before=0, after=0):
        """The largest of the values so far before and after each anchor."""
        kernel, pads = [1, 1], [0] * 4
        kernel[axis - 2], pads[axis - 2], pads[axis] = before + after + 1, before, after
        return op("MaxPool", values, kernel_shape=kernel, pads=pads, strides=[_STRIDE] * 2)

    middles, sizes, score = [], [], op("Mul", op("Sub", 1.0, at_anchors(gaps)), 0.9)
    for axis in (3, 2):
        from_start, from_end = op("CumSum", ones, axis), op("CumSum", ones, axis, reverse=1)
        start = at_anchors(op("Mul", gaps, from_start), axis, before=longest)
        beyond = at_anchors(op("Mul", gaps, from_end), axis, after=longest)
        end = op("Sub", op("ReduceMax", from_start), beyond)
        middles.append(op("Mul", op("Add", start, end), 0.5))
        sizes.append(op("Sub", end, start))
        near = op("Less", op("Abs", op("Sub", middles[-1], at_anchors(from_start))), float(_STRIDE))
        score = op("Mul", score, op("Cast", near, to=TensorProto.FLOAT))
    return op("Concat", *(op("Reshape", one, [0, 1, -1]) for one in middles + sizes), axis=1), score


def colour_detector(path, names, head="v8", size=(160, 160), dynamic=False, batch=1, half=False, task="detect"):
    """Finds every solid, convex patch of red as class 0, of green as class 1 and of blue as class 2, at a score of 0.9.

    `names` has one to three. `size` is the input's height and width, and a patch must be over 4 pixels wide at that.
    `head` is v8, v5, end2end, rtdetr or old rtdetr. Like a real one, v8 and v5 give several boxes for each thing.
    """
    op, count = _Graph(), len(names)
    boxes, score = _patches(op, op("Cast", "images", to=TensorProto.FLOAT), count, max(size))
    by_class = [op("Reshape", op("Mul", score, one[:, None, None]), [0, 1, -1]) for one in np.eye(count)]
    score, scores = op("Reshape", score, [0, 1, -1]), op("Concat", *by_class, axis=1)
    kinds = op("Cast", op("ArgMax", scores, axis=1), to=TensorProto.FLOAT)
    if "rtdetr" in head:
        boxes = op("Clip", op("Div", boxes, np.tile(size[::-1], 2)[:, None] * 1.0), 0.0, 1.0)
    elif head == "end2end":
        boxes = op("MatMul", np.kron([[1, -0.5], [1, 0.5]], np.eye(2)), boxes)
        boxes = op("Mul", boxes, op("Ceil", score))  # the spare rows are zeros
    # Scores that a network has made are never whole numbers.
    soft = op("Max", scores, 0.001)
    columns = {"v8": [soft], "old rtdetr": [soft], "v5": [score, op("Div", soft, 0.9)]}.get(head, [score, kinds])
    extra = {"segment": 32, "pose": 6}.get(task, 0)
    output = op("Concat", boxes, *columns, *[op("Add", score, 5.0)] * extra, axis=1)
    if head != "v8":
        output = op("Transpose", output, perm=[0, 2, 1])
    if head not in ("v8", "v5"):  # these answer once for each thing: here, the best of each class
        best = op("Reshape", op("ArgMax", scores, axis=2), [-1])
        output = op("Gather", output, op("Slice", best, [0], [count]), axis=1)
    kind = TensorProto.FLOAT16 if half else TensorProto.FLOAT
    outputs = [output, *[op("Identity", np.zeros((batch, extra, 8, 8)))] * (task == "segment")]
    outputs = [helper.make_tensor_value_info(op("Cast", one, to=kind), kind, None) for one in outputs]
    images = helper.make_tensor_value_info("images", kind, ["batch", 3, "h", "w"] if dynamic else [batch, 3, *size])
    graph = helper.make_graph(op.nodes, "colours", [images], outputs, op.constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    metadata = {"stride": 32, "names": dict(enumerate(names))}
    if head != "v5":
        metadata |= {"task": task, "batch": batch, "imgsz": list(size)}
    if task == "pose":
        metadata["kpt_shape"] = [2, 3]
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)
    return path
