import numpy as np
import pytest
from support.models import random_ids, reference_logits
from support.quantizing import FAMILIES

from jumpseat.formats.gguf_file import GgufFile
from jumpseat.quantize.arrays import ArrayBackend, load_torch_backend, to_numpy
from jumpseat.quantize.layer import GROUPS, Layer
from jumpseat.quantize.methods import smoothkeys
from jumpseat.quantize.network import EMBEDDING, FloatNetwork

pytestmark = pytest.mark.model


@pytest.mark.parametrize("backend", [ArrayBackend, load_torch_backend])
@pytest.mark.parametrize("name", FAMILIES)
def test_the_network_matches_transformers_after_any_transform(family, name, backend):
    (path, model), ids, random = family(name), random_ids(100), np.random.default_rng(0)
    network = FloatNetwork(GgufFile(path), backend())
    x = network.embed(np.array([ids]), network.read_tensor(EMBEDDING))
    for index in range(network.shape.layers):
        layer = Layer(network, index, network.read_layer(index), {})
        layer.trace(x)
        smoothkeys.smooth(layer)
        for group in GROUPS:
            channels = layer.map_source_channels(group).max() + 1
            layer.fold_scales(group, random.uniform(0.2, 5, channels).astype(np.float32))
        x = network.run_layer(index, x, layer.weights)
    carried = to_numpy(network.apply_final_norm(x, network.read_tensor("output_norm.weight")))[0]
    logits = carried @ network.read_tensor(network.head).T
    np.testing.assert_allclose(logits, reference_logits(model, ids), atol=2e-3)
