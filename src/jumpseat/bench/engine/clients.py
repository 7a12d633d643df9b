"""Eight clients of `jumpseat serve` at once, against the same eight in turn.

    python -m jumpseat.bench.engine.clients MODEL [--threads N] [--temperature T]

A rate is completion tokens over wall time, through the openai client, streamed, with the reading
of prompts included. Each run has a fresh server, so that no prompt is in the cache.
"""

import argparse
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from openai import OpenAI

TOPICS = ("tyres", "brakes", "engine oil", "batteries", "headlamps", "towing", "snow", "rust")


def measure_on_new_server(options: argparse.Namespace, clients: int) -> tuple[list[str], float]:
    threads = ["--threads", options.threads] if options.threads else []
    command = [sys.executable, "-m", "jumpseat", "serve", options.model, "--port", "0", *threads]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = ""
            for line in server.stderr or ():
                if line.startswith("Serving"):
                    return measure(OpenAI(base_url=line.split()[-1], api_key="-"), options, clients)
            sys.exit(line)
        finally:
            server.terminate()


def measure(client: OpenAI, options: argparse.Namespace, clients: int) -> tuple[list[str], float]:
    def ask(topic: str, tokens: int = options.tokens) -> tuple[str, int]:
        *chunks, last = client.chat.completions.create(
            model="any",
            messages=[{"role": "user", "content": f"Write a long essay about {topic}."}],
            max_tokens=tokens,
            temperature=options.temperature,
            seed=1,
            stream=True,
            stream_options={"include_usage": True},
        )
        assert last.usage
        text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        return text, last.usage.completion_tokens

    ask("warming up", 2)
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        texts, counts = zip(*pool.map(ask, TOPICS), strict=True)
    return list(texts), sum(counts) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("--threads")
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--temperature", type=float, default=0)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    ratios = []
    for _ in range(options.rounds):
        alone, one = measure_on_new_server(options, 1)
        together, eight = measure_on_new_server(options, len(TOPICS))
        if alone != together:
            sys.exit("The texts differ.")
        ratios.append(eight / one)
        print(f"One client: {one:.1f} tokens/s. Eight: {eight:.1f} tokens/s.", flush=True)
    print(f"The same texts, at a median of {statistics.median(ratios):.2f} times the rate.")


if __name__ == "__main__":
    main()
