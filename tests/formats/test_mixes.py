"""Our mixes and our rounding against llama-quantize's, and our files in llama.cpp."""

import re
import subprocess

import gguf
import numpy as np
import pytest
from support.models import PROSE, tiny_decoder
from support.predictions import llama_cpp_predictions
from support.programs import output_of, program

from jumpseat import Model
from jumpseat.errors import JumpseatError
from jumpseat.formats import types
from jumpseat.formats.codec import decode, encode
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.mixes import MIXES, choose_stored_types, find_mix
from jumpseat.formats.writer import Tensor
from jumpseat.models.convert import convert, read_model
from jumpseat.models.source import as_gguf
from jumpseat.progress import ignore_progress
from jumpseat.quantize.imatrix_file import Imatrix, write_imatrix
from jumpseat.quantize.perplexity import measure_perplexity, split_into_chunks

pytestmark = pytest.mark.model

OWN = ("nf4", "fp6", "w4a8kv4")
STANDARD = [name for name, mix in MIXES.items() if mix.body.block > 1 and name not in OWN]
# llama.cpp takes seconds to prepare its search of a lattice.
LATTICES = [pytest.param(name, marks=pytest.mark.long) for name in ("iq3_xxs", "iq2_xxs")]
STAND_INS = {"IQ2_S": "Q2_K", "IQ3_S": "Q3_K"}


def model_and_imatrix(folder, **settings):
    tiny_decoder(folder, **settings)
    source, generator = as_gguf(folder, "f16"), np.random.default_rng(0)
    means = {
        name: generator.lognormal(0, 1.5, info.shape[1]).astype(np.float32)
        for name, info in GgufFile(source).tensors.items()
        if len(info.shape) == 2 and name.startswith("blk")
    }
    write_imatrix(folder / "imatrix.gguf", Imatrix(means, 1024))
    return source, folder / "imatrix.gguf", means


@pytest.fixture(scope="module")
def shallow(tmp_path_factory):
    shape = {"hidden_size": 256, "intermediate_size": 256, "num_hidden_layers": 1}
    return model_and_imatrix(tmp_path_factory.mktemp("shallow"), **shape)


@pytest.fixture(scope="module", params=["wide", "narrow"])
def deep(request, tmp_path_factory):
    """One has shared values and its own head. The other's rows fit no K-quant."""
    wide = {"hidden_size": 256, "intermediate_size": 256, "num_key_value_heads": 1}
    narrow = {"hidden_size": 64, "intermediate_size": 256, "tie_word_embeddings": True}
    shape = wide if request.param == "wide" else narrow
    return model_and_imatrix(tmp_path_factory.mktemp("deep"), num_hidden_layers=17, **shape)


def dry_run(*arguments):
    command = [program("llama-quantize"), "--dry-run", *map(str, arguments), "1"]
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def convert_to(source, name, folder):
    convert(source, folder / "ours.gguf", MIXES[name], ignore_progress, name)
    return folder / "ours.gguf"


@pytest.mark.parametrize("name", STANDARD)
def test_a_mix_gives_each_tensor_llama_cpps_type(deep, name):
    source, imatrix, _ = deep
    metadata, tensors = read_model(source)
    stand_ins = STAND_INS | ({"Q4_0": "IQ4_NL"} if re.match("i?q[23]", name) else {})
    # Only these depend on whether there is an importance matrix.
    for calibrated in (True, False) if name[:2] == "iq" or name[-2:] == "_0" else (True,):
        options = ("--imatrix", imatrix) if calibrated else ()
        planned = re.findall(r"\] (\S+) .* MiB \((\w+)\)", dry_run(*options, source, name).stderr)
        theirs = {n: kind.upper() for n, kind in planned}
        ours = choose_stored_types(MIXES[name], tensors, metadata, calibrated)
        assert {n: stand_ins.get(kind, kind) for n, kind in theirs.items()} == {
            n: stored.name for n, stored in ours.items() if stored.block > 1
        }


@pytest.mark.parametrize(
    "name", ["q2_k", "q3_k_s", "q4_k_s", "q5_k_s", "q6_k", "iq4_nl", "iq4_xs", *LATTICES]
)
def test_with_our_importance_file_llama_cpp_rounds_no_better(shallow, tmp_path, name):
    source, imatrix, means = shallow
    output_of(program("llama-quantize"), "--imatrix", imatrix, source, tmp_path / "x.gguf", name, 1)
    full, peer = GgufFile(source), GgufFile(tmp_path / "x.gguf")
    info, importance = peer.tensors["blk.0.ffn_up.weight"], means["blk.0.ffn_up.weight"]
    assert (info.type, peer.integer("general.file_type")) == (
        MIXES[name].body,
        MIXES[name].file_type,
    )
    values = decode(full.read(full.tensors[info.name]), types.F16)
    ours, theirs, unsteered = (
        (importance * (decode(data, info.type) - values) ** 2).sum()
        for data in (
            encode(values, info.type, importance),
            peer.read(info),
            encode(values, info.type),
        )
    )
    assert ours < theirs < unsteered


def test_file_types_are_ggufs():
    for name in STANDARD:
        assert MIXES[name].file_type == gguf.LlamaFileType[f"MOSTLY_{name.upper()}"]


@pytest.mark.parametrize("name", STANDARD)
def test_llama_cpp_runs_a_standard_file_as_we_do(shallow, tmp_path, name):
    (text := tmp_path / "text.txt").write_text(PROSE)
    path = convert_to(shallow[0], name, tmp_path)
    model, theirs = (
        Model(path, threads=1),
        np.exp(-llama_cpp_predictions(path, text, 64, 1)[1].mean()),
    )
    # Its K-quants round activations in blocks of 256, which shows on so few tokens.
    assert measure_perplexity(
        model, split_into_chunks(model, PROSE, 64, 1)
    ).perplexity == pytest.approx(theirs, 0.03)


@pytest.mark.parametrize("name", OWN)
def test_llama_cpp_refuses_our_own_types(shallow, tmp_path, name):
    done = dry_run(convert_to(shallow[0], name, tmp_path), "q8_0")
    assert done.returncode == 1
    assert f"invalid ggml type {MIXES[name].body.id}" in done.stderr


def test_rows_that_do_not_fit_get_one_notice_for_each_cause(caplog):
    widths = {"blk.0.ffn_up.weight": 96, "blk.1.ffn_up.weight": 96, "blk.1.ffn_down.weight": 100}
    tensors = [Tensor(name, (4, width), None) for name, width in widths.items()]
    found = choose_stored_types(find_mix("NF4"), tensors, {"general.architecture": "llama"})
    assert list(found.values()) == [types.IQ4_NL, types.IQ4_NL, types.F16]
    assert [message.split(",")[0] for message in caplog.messages] == [
        "blk.0.ffn_up.weight and 1 more are IQ4_NL",
        "blk.1.ffn_down.weight is F16",
    ]


def test_mixes_are_named_as_users_type_them():
    assert find_mix("Q4_K") == find_mix(" q4-k-m") == MIXES["q4_k_m"]
    with pytest.raises(JumpseatError, match=r"no type 'q7'.*q4_k_m"):
        find_mix("q7")
