"""Running a model's ONNX graph in onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pyarrow as pa

from naivete.core.data.arrow import to_numbers


def session(graph):
    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(graph.SerializeToString(), options)


def feed(running, rows):
    if isinstance(rows, np.ndarray):
        return {"X": rows.astype(np.float64)}
    table, inputs = pa.table(rows), {}
    for own in running.get_inputs():
        column = table[own.name]
        if own.type == "tensor(string)":
            cells = column.cast(pa.string()).fill_null("").to_numpy()
        else:
            cells = to_numbers(column, own.name).astype(np.float64)
        inputs[own.name] = cells.reshape(-1, 1)
    return inputs


def assert_same(estimator, rows):
    running = session(estimator.to_onnx())
    labels, probabilities = running.run(["label", "probabilities"], feed(running, rows))
    np.testing.assert_allclose(probabilities, estimator.predict_proba(rows), rtol=0, atol=1e-9)
    assert labels.tolist() == estimator.predict(rows).tolist()
