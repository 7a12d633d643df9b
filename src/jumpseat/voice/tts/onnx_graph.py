"""Extracting subgraphs from an ONNX model.

The onnx package takes over a second to import, so the few fields needed are declared here, by their
numbers in onnx.proto. Protobuf carries the other fields along untouched.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

_SCHEMA: dict[str, list[tuple[str, int, str | None]]] = {
    "Model": [("graph", 7, "Graph")],
    "Graph": [
        ("node", 1, "Node"),
        ("initializer", 5, "Tensor"),
        ("input", 11, "Value"),
        ("output", 12, "Value"),
    ],
    "Node": [("input", 1, None), ("output", 2, None), ("op_type", 4, None)],
    "Tensor": [("name", 8, None)],
    "Value": [("name", 1, None), ("type", 2, None)],
}
_FLOATS = "\x0a\x02\x08\x01"  # a TypeProto: a tensor of floats, of any shape


@dataclass(frozen=True, eq=False)
class OnnxNode:
    """One operation of a graph, with its protobuf message."""

    operation: str
    inputs: list[str]
    outputs: list[str]
    proto: Any


class OnnxGraph:
    """A parsed ONNX model, from which smaller models can be extracted."""

    def __init__(self, model: bytes) -> None:
        self._model = _build_model_class().FromString(model)
        (self._graph,) = self._model.graph
        self.inputs: list[str] = [value.name[0] for value in self._graph.input]
        self.outputs: list[str] = [value.name[0] for value in self._graph.output]
        self.nodes = [OnnxNode(n.op_type[0], n.input[:], n.output[:], n) for n in self._graph.node]
        self._model.ClearField("graph")

    def find_downstream(self, names: Iterable[str]) -> set[str]:
        """Returns `names`, and the name of every value that depends on one of them."""
        reached = set(names)
        for node in self.nodes:  # ONNX lists a node after those that it reads
            if not reached.isdisjoint(node.inputs):
                reached.update(node.outputs)
        return reached

    def extract_model(self, cuts: Sequence[str], outputs: Sequence[str]) -> bytes:
        """Returns a model that computes `outputs`, with the floats `cuts` as extra inputs."""
        needed, kept = set(outputs), []
        for node in reversed(self.nodes):
            if not needed.isdisjoint(node.outputs) and node.outputs[0] not in cuts:
                kept.append(node.proto)
                needed.update(node.inputs)
        model = type(self._model).FromString(self._model.SerializeToString())
        graph = model.graph.add()
        graph.node.extend(reversed(kept))
        graph.initializer.extend(each for each in self._graph.initializer if each.name[0] in needed)
        graph.input.extend(each for each in self._graph.input if each.name[0] in needed)
        for values, names in ((graph.input, cuts), (graph.output, outputs)):
            for name in filter(needed.__contains__, names):
                values.add(name=[name], type=[_FLOATS])
        return bytes(model.SerializeToString())


def _build_model_class() -> Any:
    """Builds the protobuf class for _SCHEMA. All fields are repeated, and scalars are strings."""
    file = descriptor_pb2.FileDescriptorProto(name="graphs.proto")
    kind = descriptor_pb2.FieldDescriptorProto
    for message, fields in _SCHEMA.items():
        declared = file.message_type.add(name=message)
        for name, number, inner in fields:
            declared.field.add(
                name=name,
                number=number,
                label=kind.LABEL_REPEATED,
                type=kind.TYPE_MESSAGE if inner else kind.TYPE_STRING,
                type_name=inner,
            )
    return message_factory.GetMessages([file])["Model"]
