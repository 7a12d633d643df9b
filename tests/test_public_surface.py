"""What programs may rely on. Add to these lists; never take away."""

import inspect
import re
from dataclasses import fields

import urllib3
from support.commands import flags_by_command
from support.fleet import Rig
from support.programs import ROOT

import jumpseat
from jumpseat.engine import native
from jumpseat.engine.sampling import SamplingParams
from jumpseat.protocol.events import Event, FlagReason, events_topic
from jumpseat.protocol.jobs import jobs_topic, status_topic
from jumpseat.serve.routes import create_guide_app, create_model_app

FLAGS = {
    "demo": "--output -o --threads",
    "build": "--output -o --model --type --method --approved --previous --language --voice "
    "--tokens --product --variant --pairs --emergencies --embedder --reranker --threads",
    "ask": "--audio --say --style --conversation --equipment --profile --signal --json --threads",
    "talk": "--microphone --speaker --devices --wake --push --style --equipment --profile "
    "--json --threads",
    "inspect": "--page --equipment --json --threads",
    "eval": "--report --sample --seed --style --json --threads",
    "dataset": "--output -o --examples --pairs --endpoint --endpoint-model --concurrency "
    "--estimate --seed --threads",
    "tune": "--output -o --pairs --minutes --examples --endpoint --endpoint-model --adapter "
    "--concurrency --merge --questions --reports --checkpoints --seed --json --threads",
    "validate": "--device --questions --min-score --memory --sample --full --typed --wheel --json "
    "--override --threads",
    "serve": "--port --host --api-key --context --adapter --style --equipment --profile --threads",
    "wyoming": "--port --host --allow --style --equipment --threads",
    "generate": "--system --raw --max-tokens -n --temperature --top-k --top-p --min-p "
    "--repetition-penalty --seed --stop --logprobs --drafts --adapter --cache-bits "
    "--activations --threads --decode-threads --kernels --json",
    "quantize": "--output -o --type --method --calibration --tokens --size --bits --activations "
    "--imatrix --save-imatrix --threads",
    "perplexity": "--against --context --chunks --activations --threads --kernels --json",
    "sweep": "--output -o --type --types --method --methods --activations --peer --calibration "
    "--tokens --context --chunks --keep --threads --json",
    "bench": "--peer --adapter --rounds --turns --questions --voice --recordings --noise --chart "
    "--threads --kernels --json",
    "export": "--output -o --adapter",
    "doctor": "--json",
    "fleet serve": "--port --host --tls",
    "fleet enroll": "--url -o --output --group --hardware --product",
    "fleet publish": "--version --application --product",
    "fleet changes": "--from --json",
    "fleet rollout": "--group --hardware --stages --halt-above --soak",
    "fleet pause": "",
    "fleet resume": "",
    "fleet advance": "",
    "fleet cancel": "",
    "fleet status": "--json",
    "fleet devices": "--json",
    "fleet failures": "--json",
    "fleet backup": "-o --output",
    "fleet restore": "-o --output --database --store --root-key --rotations",
    "fleet log": "--json",
    "fleet wipe": "",
    "fleet discard": "",
    "fleet ingest": "--json",
    "fleet malformed": "",
    "fleet template": "",
    "fleet bench-events": "--seconds --batch --json",
    "fleet fill": "--events",
    "fleet report": "--engine --master --json",
    "fleet corrections": "-o --output --product",
    "fleet amend": "--version --from --product --threads",
    "fleet user": "--ask --remove --role",
    "fleet users": "--json",
    "fleet bench-pages": "--events --json",
    "fleet demo": "--output -o --bundle --port --threads",
    "fleet export": "-o --output",
    "fleet revoke": "",
    "fleet token": "--revoke",
    "fleet rotate": "--root-key --new-root-key",
    "fleet configure": "--database --store --broker --aws-policy --certificate --require "
    "--keep-days --firehose",
    "fleet bench": "--devices --json",
    "device update": "--from --timer --forget-failures",
    "device status": "--json",
    "device consent": "",
    "device wipe": "",
    "device units": "-o --output --wake --push",
    "device recipe": "--folder",
}
MEMBERS = {
    "Guide": {
        "open": "bundle threads kernels equipment style profile",
        "set_signal": "path value",
        "ask": "question",
        "conversation": "",
    },
    "Conversation": {"ask": "question", "prepare": "question"},
    "Model": {
        "__init__": "model threads kernels decode_threads cache_bits activations adapter",
        "encode": "text literal",
        "decode": "ids",
        "session": "context",
        "feed_batch": "sessions ids",
        "generate": "prompt raw cancel settings",
        "generate_batch": "prompts raw cancel settings",
    },
    "Session": {
        "feed": "ids",
        "score": "prompt continuation",
        "feed_all": "ids keep",
        "copy_from": "other length",
        "rewind": "length",
        "save": "",
        "restore": "saved",
    },
    "Reply": {"close": ""},
}
FIELDS = {
    jumpseat.Answer: "question answer declined origin sources timings_ms act more confidence "
    "choices evidence",
    jumpseat.Source: "file page section images page_label",
    SamplingParams: "max_tokens temperature top_k top_p min_p repetition_penalty seed stop "
    "logprobs drafts",
    Event: "schema id release reasons about flagged_before time_ms age_ms after_ms origin "
    "relevance support latency_ms spoken question answer passage file section page",
}
SERVE_ROUTES = {
    "GET": "/ /health /v1/models /v1/models/{name:path}",
    "POST": "/v1/chat/completions /v1/completions /v1/embeddings /v1/audio/speech "
    "/v1/audio/transcriptions",
}
FLEET_ROUTES = {
    "GET": "metadata/root.json files/0 status log devices devices/car",
    "POST": "things/car/jobs/start-next things/car/jobs/get things/car/jobs/1/get "
    "things/car/jobs/1/update things/car/status things/car/events devices/car/revoke "
    "devices/car/wipe rollouts rollouts/1/pause rollouts/1/resume rollouts/1/advance "
    "rollouts/1/cancel",
}
C_FUNCTIONS = (
    "error kernels model_new model_load model_resident_bytes model_free session_new session_free "
    "run session_save session_restore exponentiate measure_limits"
)


def test_commands_keep_their_flags():
    assert flags_by_command() == {name: set(flags.split()) for name, flags in FLAGS.items()}


def test_classes_keep_their_methods_and_arguments():
    assert set(jumpseat.__all__) == {*MEMBERS, "Answer", "Source", "JumpseatError"}
    for name, methods in MEMBERS.items():
        for method, arguments in methods.items():
            found = inspect.signature(getattr(getattr(jumpseat, name), method)).parameters
            assert " ".join(argument for argument in found if argument != "self") == arguments


def test_a_model_and_its_reply_keep_their_attributes(tiny_q4):
    model = jumpseat.Model(tiny_q4)
    reply = model.generate("Check", raw=True)
    for name in ("text", "tokens", "logprobs", "finish_reason", "reused_tokens"):
        assert hasattr(reply, name)
    assert hasattr(model, "start_tokens")


def test_records_keep_their_fields():
    for record, names in FIELDS.items():
        assert " ".join(field.name for field in fields(record)) == names
    reasons = "irrelevant unsupported declined failed_check slow asked_again unhelpful"
    assert " ".join(FlagReason) == reasons


def test_serve_keeps_its_routes():
    def routes(app):
        return {(min(route.methods), route.path) for route in app.routes}

    api = {(method, path) for method, paths in SERVE_ROUTES.items() for path in paths.split()}
    assert routes(create_model_app(None, "", None)) == api
    assert routes(create_guide_app(None, "", None)) >= api


def test_a_fleet_keeps_its_routes(tmp_path):
    """One that exists asks for a token."""
    with Rig(tmp_path) as rig:

        def status(method, path):
            return urllib3.request(method, f"{rig.url}/{path}", redirect=False).status

        for method, paths in FLEET_ROUTES.items():
            for path in paths.split():
                assert status(method, f"v1/{path}") == 401, path
        assert [status("GET", path) for path in ("healthz", "metrics", "v1/no")] == [200, 200, 404]


def test_a_fleet_keeps_its_topics():
    assert jobs_topic("car", "start-next") == "$aws/things/car/jobs/start-next"
    assert status_topic("car") == "jumpseat/car/status"
    assert events_topic("car") == "jumpseat/car/events"


def test_the_library_keeps_its_functions():
    header = (ROOT / "native/include/jumpseat.h").read_text()
    assert re.findall(r"^JS_API .*?js_(\w+)\(", header, re.MULTILINE) == C_FUNCTIONS.split()
    for name in C_FUNCTIONS.split():
        assert hasattr(native.library(), f"js_{name}")
