import subprocess

import pytest
from support.programs import program

from jumpseat.bench.engine.peers import Peer

SOURCE = """
#include <stdint.h>
#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif
void ggml_dot(volatile int* out) {
#if defined(__AVX2__)
  volatile __m256i a = {0};
#define STEP a = _mm256_maddubs_epi16(a, a);
#elif defined(__ARM_FEATURE_DOTPROD)
  volatile int32x4_t a = {0};
#define STEP a = vdotq_s32(a, (int8x16_t)a, (int8x16_t)a);
#else
#define STEP *out *= 3;
#endif
#define EIGHT(x) x x x x x x x x
  EIGHT(EIGHT(STEP))
}
int main(void) { return 0; }
"""


@pytest.mark.parametrize(
    ("compiler", "flag", "kernels"),
    [
        ("x86_64-linux-gnu-gcc", "-mavx2", "avx2"),
        ("aarch64-linux-gnu-gcc", "-march=armv8.2-a+dotprod", "dotprod"),
    ],
)
def test_a_peer_built_without_vector_instructions_is_noticed(tmp_path, compiler, flag, kernels):
    (tmp_path / "llama-bench").write_text("#!/bin/sh\n")
    (tmp_path / "llama-bench").chmod(0o755)
    assert not Peer(str(tmp_path)).lacks_vector_code(kernels)  # a script tells nothing
    for flags, lacks in (([], True), ([flag], False)):
        command = [program(compiler), "-O1", "-xc", "-", "-o", tmp_path / "libggml-cpu.so", *flags]
        subprocess.run(command, input=SOURCE, text=True, check=True)
        assert Peer(str(tmp_path)).lacks_vector_code(kernels) == lacks
