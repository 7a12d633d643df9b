import numpy as np
import pytest
from support.models import random_ids, reference_logits
from support.quantizing import FAMILIES

from jumpseat.formats.gguf_file import GgufFile
from jumpseat.quantize.arrays import Arrays, load_torch_backend, to_numpy
from jumpseat.quantize.layer import GROUPS, Layer
from jumpseat.quantize.methods import smoothkeys
from jumpseat.quantize.network import EMBEDDING, Network


@pytest.mark.parametrize("backend", [Arrays, load_torch_backend])
@pytest.mark.parametrize("name", FAMILIES)
def test_the_network_matches_transformers_after_any_transform(family, name, backend):
    (path, model), ids, random = family(name), random_ids(100), np.random.default_rng(0)
    network = Network(GgufFile(path), backend())
    x = network.embed(np.array([ids]), network.tensor(EMBEDDING))
    for index in range(network.shape.layers):
        layer = Layer(network, index, network.weights(index), {})
        layer.trace(x)
        smoothkeys.smooth(layer)
        for group in GROUPS:
            channels = layer.map_source_channels(group).max() + 1
            layer.fold_scales(group, random.uniform(0.2, 5, channels).astype(np.float32))
        x = network.run(index, x, layer.weights)
    carried = to_numpy(network.finish(x, network.tensor("output_norm.weight")))[0]
    logits = carried @ network.tensor(network.head).T
    np.testing.assert_allclose(logits, reference_logits(model, ids), atol=2e-3)
