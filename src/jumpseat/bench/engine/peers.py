"""Runs a peer: the llama-bench program of llama.cpp or of a fork."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

from jumpseat.bench.engine.cases import BenchCase
from jumpseat.errors import JumpseatError

# vpmaddubsw or vpdpbusd on 256 bits: the VEX prefix, the opcode map, the width, the opcode.
_PREFIXES = rb"[\x02\x22\x42\x62\x82\xa2\xc2\xe2]"
_X86_DOT_PRODUCTS = re.compile(
    rb"\xc4%b[%b][\x04\x50]" % (_PREFIXES, re.escape(bytes(range(5, 128, 8)))), re.DOTALL
)
_SDOT_MASK, _SDOT = 0xFFE0FC00, 0x4E809400
_MAX_CHANCE_MATCHES = 30  # data in a large program matches a few times


class Peer:
    """A llama-bench program to compare with. Its --help tells which options it takes."""

    def __init__(self, program: str) -> None:
        self.name = program
        found = (
            shutil.which(program)
            or shutil.which(f"{program}/llama-bench")
            or shutil.which(f"./{program}")
        )
        if not found:
            raise JumpseatError(f"Cannot run the peer {program}. Name a llama-bench program.")
        self._path = Path(found).absolute()
        result = self._run("--help")
        self._usage = result.stdout + result.stderr

    def time_case(self, model: Path, threads: int, case: BenchCase, flash: bool) -> float:
        """Returns the tokens per second of one run, with or without flash attention."""
        options = ["-m", model, "-t", threads, "-fa", int(flash), "-r", 1, "-o", "json"]
        if not case.depth:
            options += ["-p", case.prompt, "-n", case.generated]
        elif "-gp " in self._usage:
            options += ["-p", 0, "-n", 0, "-gp", f"{case.depth},{case.generated}"]
        else:
            options += ["-p", 0, "-n", case.generated, "-d", case.depth]
        if "-rtr" in self._usage:  # ik_llama.cpp repacks only when asked
            options += ["-rtr", 1]
        # Its warm-up runs the whole case twice, which takes minutes with a large model.
        if case.prompt >= 512 and model.stat().st_size > 5e8 and "--no-warmup" in self._usage:
            options += ["--no-warmup"]
        result = self._run(*options)
        if result.returncode:
            reason = result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}"
            raise JumpseatError(f"The peer {self.name} failed on {model}: {reason}")
        if not (speed := re.search(r'"avg_ts": *([0-9.]+)', result.stdout)):  # forks print more too
            raise JumpseatError(f"The peer {self.name} does not print llama-bench's JSON.")
        return float(speed[1])

    def lacks_vector_code(self, kernels: str) -> bool:
        """Whether its ggml has none of the int8 instructions that our `kernels` show this CPU has.

        llama-bench does not report how it was built, so this reads its machine code.
        """
        folder = self._path.resolve().parent
        files = {
            self._path,
            *(
                lib
                for at in (".", "../lib", "../ggml/src")
                for lib in (folder / at).glob("libggml*")
            ),
        }
        programs = [code for path in files if b"ggml_" in (code := path.read_bytes())]
        if kernels in ("avx2", "avx512"):
            counts = [len(_X86_DOT_PRODUCTS.findall(code)) for code in programs]
        elif kernels in ("dotprod", "i8mm"):
            words = (np.frombuffer(code, "<u4", len(code) // 4) for code in programs)
            counts = [int(np.count_nonzero(code & _SDOT_MASK == _SDOT)) for code in words]
        else:
            return False
        return bool(counts) and max(counts) < _MAX_CHANCE_MATCHES

    def _run(self, *options: object) -> subprocess.CompletedProcess[str]:
        command = [str(part) for part in (self._path, *options)]
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
