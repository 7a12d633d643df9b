"""The models that a guide is built from by default, and the SHA-256 of their weights.

The adapters that ship, the ranking weights and the thresholds were fitted to these very files, so
`hub` refuses any other file under the same name.
"""

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
RECOGNISER = "openai/whisper-base"
ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
ENTAILMENT_MODEL = "FacebookAI/roberta-large-mnli"  # for validation; no bundle holds it
VOICES = "rhasspy/piper-voices"

_CHECKPOINTS = {
    ENTAILMENT_MODEL: "f4dbab1bceb16f9800f7b9a9c96b187d5400511b66982e4e845de920f69b89b5",
    LANGUAGE_MODEL: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
    RECOGNISER: "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
    ENGLISH_EMBEDDER: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ENGLISH_RERANKER: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    MULTILINGUAL_EMBEDDER: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    MULTILINGUAL_RERANKER: "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
}

# By repository and file name.
WEIGHTS_SHA256 = {(name, "model.safetensors"): digest for name, digest in _CHECKPOINTS.items()} | {
    (VOICES, "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"): (
        "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22"
    )
}


def default_embedder(language: str) -> str:
    return ENGLISH_EMBEDDER if language == "en" else MULTILINGUAL_EMBEDDER


def default_reranker(language: str) -> str:
    return ENGLISH_RERANKER if language == "en" else MULTILINGUAL_RERANKER
