"""Adapts the English reranker to manuals and to spoken questions, with LoRA.

python training/reranker/train.py src/jumpseat/studio/build/reranker.safetensors
"""

import random
import sys
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from practice import RankingExample, make_examples
from safetensors.torch import save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from jumpseat.models.defaults import default_embedder, default_reranker
from jumpseat.models.source import as_gguf, locate

_RANK = 16
_LEARNING_RATE = 1e-3
_BATCH_SIZE = 8
_NO_ANSWER = -4.0  # a fixed logit in every example, which only the right text should exceed
_TEMPERATURE = 2.0


def train(examples: list[RankingExample], target: Path) -> None:
    torch.manual_seed(0)
    folder = locate(default_reranker("en"))
    tokenizer = AutoTokenizer.from_pretrained(folder)
    modules = r".*layer\.\d\..*(query|key|value|dense)"
    model = get_peft_model(
        AutoModelForSequenceClassification.from_pretrained(folder),
        LoraConfig(r=_RANK, lora_alpha=_RANK, target_modules=modules),
    ).eval()  # one pass over the data needs no dropout
    optimizer = torch.optim.AdamW(
        [p for p in model.parameters() if p.requires_grad], _LEARNING_RATE
    )
    steps = len(examples) // _BATCH_SIZE
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 20, 1 - step / steps)
    )
    for step in range(steps):
        batch = examples[step * _BATCH_SIZE : (step + 1) * _BATCH_SIZE]
        pairs = [(example.question, text) for example in batch for text in example.texts]
        rows = [tokenizer(*pair) for pair in pairs]
        order = torch.tensor([len(row["input_ids"]) for row in rows]).argsort(stable=True)
        parts = [
            tokenizer.pad([rows[i] for i in part], return_tensors="pt") for part in order.chunk(4)
        ]
        logits = torch.cat([model(**part).logits[:, 0] for part in parts])[order.argsort()]
        losses = [
            -torch.cat([own, torch.tensor([_NO_ANSWER])])
            .div(_TEMPERATURE)
            .log_softmax(0)[0 if example.answered else -1]
            for example, own in zip(batch, logits.split([len(g.texts) for g in batch]), strict=True)
        ]
        loss = torch.stack(losses).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        print(f"step {step + 1} of {steps}: loss {loss.item():.3f}", file=sys.stderr)
        if step % 50 == 49 or step == steps - 1:
            save_file(_get_lora_factors(model), target)


def _get_lora_factors(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Keyed as in the checkpoint: "NAME.weight" changes by NAME.lora_B @ NAME.lora_A."""
    return {
        name.removeprefix("base_model.model.").removesuffix(
            ".default.weight"
        ): value.detach().half()
        for name, value in model.named_parameters()
        if value.requires_grad
    }


if __name__ == "__main__":
    embedder = as_gguf(default_embedder("en"), "q8_0")
    manuals = sorted(Path(__file__).parent.glob("*.txt"))
    examples = [
        example
        for manual in manuals
        for example in make_examples(manual, embedder, random.Random(0))
    ]
    random.Random(0).shuffle(examples)
    train(examples, Path(sys.argv[1]))
