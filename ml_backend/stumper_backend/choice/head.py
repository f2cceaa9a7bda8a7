"""The small trained part of the fusion model: how much each encoder's scores count, given what is shown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch

from stumper_backend.choice.interface import Notes

STREAMS = ("question", "image", "text", "audio")
VOTERS = 5
# The first head takes any mask. Each of the others is trained and asked with one modality, and votes.
VOTERS_SHOWN = torch.eye(3).repeat_interleave(VOTERS, 0)
_STEPS, _BATCH, _RATE = 300, 128, 0.05
_EPOCH_BATCH, _EPOCH_RATE = 16, 0.02
# As much pull towards the untrained head as this many questions have.
_PRIOR = 2


class Batch(NamedTuple):
    # Questions by streams by options by an encoder's two scores.
    scores: torch.Tensor
    # Questions by options, and questions by modalities.
    real: torch.Tensor
    present: torch.Tensor


def batch_of(notes: Sequence[Notes]) -> Batch:
    counts = torch.tensor([len(question_notes["question"]) for question_notes in notes])
    scores = torch.zeros(len(notes), len(STREAMS), int(counts.max()), 2)
    for row, question_notes in enumerate(notes):
        for stream, name in enumerate(STREAMS):
            if vectors := question_notes.get(name):
                scores[row, stream, : len(vectors)] = torch.tensor(vectors)
    present = torch.tensor(
        [[float(name in question_notes) for name in STREAMS[1:]] for question_notes in notes]
    )
    return Batch(scores, torch.arange(scores.shape[2]) < counts[:, None], present)


def untrained() -> dict[str, torch.Tensor]:
    """Each weight is a change to a fixed, sensible fusion, so a head with little data stays near that."""
    heads = 1 + len(VOTERS_SHOWN)
    return {"mix": torch.zeros(heads, len(STREAMS), 2, 4), "gate": torch.zeros(heads, len(STREAMS), 4)}


def logits(weights: dict[str, torch.Tensor], batch: Batch, shown: torch.Tensor) -> torch.Tensor:
    """`shown` is heads by questions by modalities. Returns heads by questions by options."""
    real = batch.real[:, None, :, None]
    shown = shown * batch.present
    on = torch.cat([torch.ones_like(shown[..., :1]), shown], -1)
    # What a passage adds to the answer that the question alone suggests.
    scores = batch.scores - batch.scores[:, :1] * torch.tensor([0.0, 0, 1, 1])[:, None, None]
    first, best = (
        scores[..., 0].masked_fill(~real[..., 0], -1e4),
        batch.scores[..., 0].masked_fill(~real[..., 0], -1e4),
    )
    top = first.softmax(-1).topk(2).values
    # An encoder that finds no option likely, or none likelier than the rest, has not found the answer.
    sureness = torch.stack(
        [
            best.amax(-1).clamp(-20, 10) / 5 + 1,
            top[..., 0],
            top[..., 0] - top[..., 1],
            torch.ones_like(top[..., 0]),
        ],
        -1,
    )
    gate = 2 * torch.einsum("qsf,hsf->hqs", sureness, weights["gate"]).sigmoid() * on
    usual = torch.tensor([[0.3, 0], [0.5, 0.5], [0.7, 0], [0.7, 0]])
    mix = usual + torch.einsum("hqm,hskm->hqsk", on, weights["mix"]) / 2
    centred = (scores - (scores * real).sum(2, keepdim=True) / real.sum(2, keepdim=True)).clamp(-15, 15)
    return torch.einsum("hqs,hqsk,qsok->hqo", gate, mix, centred).masked_fill(~batch.real, -1e4)


def fit(batch: Batch, gold: torch.Tensor, seed: int) -> dict[str, torch.Tensor]:
    luck = torch.Generator().manual_seed(seed % 2**63)
    steps = (
        (torch.randint(len(gold), [_BATCH], generator=luck), 1 - step / _STEPS) for step in range(_STEPS)
    )
    return _descend(untrained(), batch, gold, steps, luck)


def epoch(
    start: dict[str, torch.Tensor], batch: Batch, gold: torch.Tensor, seed: int
) -> dict[str, torch.Tensor]:
    """`fit` draws its batches at random, and so has no epochs."""
    luck = torch.Generator().manual_seed(seed % 2**63)
    order = torch.randperm(len(gold), generator=luck).split(_EPOCH_BATCH)  # type: ignore[no-untyped-call]
    return _descend(start, batch, gold, ((rows, _EPOCH_RATE / _RATE) for rows in order), luck)


def _descend(
    start: dict[str, torch.Tensor],
    batch: Batch,
    gold: torch.Tensor,
    steps: Iterable[tuple[torch.Tensor, float]],
    luck: torch.Generator,
) -> dict[str, torch.Tensor]:
    """A step is its rows, and its share of the full learning rate."""
    weights, count = {name: tensor.clone().requires_grad_() for name, tensor in start.items()}, len(gold)
    optimiser = torch.optim.Adam(weights.values())
    # Voters differ by a bootstrap sample each.
    counts = torch.cat([torch.ones(1, count), torch.poisson(torch.ones(len(VOTERS_SHOWN), count), luck)])
    for rows, share in steps:
        dropped = (torch.rand(1, len(rows), 3, generator=luck) < 0.5).float()
        shown = torch.cat([dropped, VOTERS_SHOWN[:, None].expand(-1, len(rows), -1)])
        chosen = logits(weights, Batch(*(example[rows] for example in batch)), shown).log_softmax(-1)
        loss = -(chosen[:, torch.arange(len(rows)), gold[rows]] * counts[:, rows]).mean(1).sum()
        pull = sum(tensor.square().sum() for tensor in weights.values()) * _PRIOR / (10 * count)
        optimiser.param_groups[0]["lr"] = _RATE * share
        optimiser.zero_grad()
        (loss + pull).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    return {name: tensor.detach() for name, tensor in weights.items()}
