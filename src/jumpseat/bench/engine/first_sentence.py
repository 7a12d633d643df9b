"""Times a tuned guide's first sentence against llama.cpp generating from the same passage.

    python -m jumpseat.bench.engine.first_sentence BUNDLE QUESTIONS LLAMA_SERVER [COUNT]

Only questions for which the model runs are timed. Our time includes search and verification.
llama.cpp does neither. It gets the same model, adapter and prompt, with the instruction cached.
"""

import json
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

import urllib3

from jumpseat import Guide, Model
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import Passage
from jumpseat.guide.generation.prompt import Prompt
from jumpseat.guide.generation.rewording import may_reword
from jumpseat.studio.evaluation.questions import read_questions

STARTUP_RETRIES = urllib3.Retry(60, backoff_factor=0.1, backoff_max=1, status_forcelist=[503])


def main(folder: str, questions: str, server: str, count: str = "20") -> None:
    bundle = Bundle(Path(folder))
    model = Model(bundle.path(Part.LANGUAGE_MODEL))
    guide, prompt = Guide(bundle, style="generated"), Prompt(model)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [server, "-m", bundle.path(Part.LANGUAGE_MODEL), "--lora", bundle.path(Part.ADAPTER)]
    command += ["-t", model.threads, "-c", 1024, "-np", 1, "--host", "127.0.0.1", "--port", port]
    url = f"http://127.0.0.1:{port}"
    times: dict[str, list[float]] = {"jumpseat": [], "llama.cpp": []}
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as peer:
        try:
            urllib3.request("GET", f"{url}/health", retries=STARTUP_RETRIES)
            for question in read_questions(Path(questions)):
                answer = guide.ask(question.text)
                finding = answer.evidence.retrieval
                if answer.declined or not finding or not may_reword(finding.units[0]):
                    continue
                passage = Passage(finding.units[0].section, (finding.units[0].anchor,)).search_text
                ids = prompt.opening + prompt.passage(passage) + prompt.question(question.text)
                body = {"prompt": ids, "temperature": 0, "n_predict": 72, "stop": ["\n", ". "]}
                start = time.perf_counter()
                urllib3.request("POST", f"{url}/completion", json=body, timeout=60).json()[
                    "content"
                ]
                times["llama.cpp"].append(1000 * (time.perf_counter() - start))
                times["jumpseat"].append(answer.timings_ms["first_sentence"])
                if len(times["jumpseat"]) == int(count):
                    break
        finally:
            peer.terminate()
    print(json.dumps({name: round(statistics.median(ms)) for name, ms in times.items()}))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
