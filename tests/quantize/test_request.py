from pathlib import Path

from jumpseat.quantize.request import QuantizeRequest


def test_the_cache_key_keeps_the_form_that_stored_digests_were_made_from():
    request = QuantizeRequest("q4_0", "gptq", ["a"], 512, save_imatrix=Path("i"), threads=3)
    assert request.to_cache_key() == (
        "Request(type='q4_0', method='gptq', texts=['a'], tokens=512, top_up=False, "
        "activations=None, size=None, bits=None, imatrix=None, save_imatrix=PosixPath('i'), "
        "threads=None)"
    )
