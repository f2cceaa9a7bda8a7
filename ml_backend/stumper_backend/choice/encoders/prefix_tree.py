"""Scores many prompts' endings with a causal language model, which reads each shared beginning only once."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from transformers import DynamicCache

# Bounds the attention mask and the logits of one pass.
_TOKENS_AT_ONCE = 512


class Ending(NamedTuple):
    prompt: tuple[int, ...]
    tokens: tuple[int, ...]


class _Tree:
    """Its nodes are in depth-first order, so those below a node follow it, up to its `end`."""

    def __init__(self, sequences: set[tuple[int, ...]]) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self.ends: list[int] = []
        self.paths: dict[tuple[int, ...], list[int]] = {}
        path: list[int] = []
        for sequence in sorted(sequences):
            shared = 0
            while shared < len(path) and self.tokens[path[shared]] == sequence[shared]:
                shared += 1
            path = [*path[:shared], *range(len(self.tokens), len(self.tokens) + len(sequence) - shared)]
            self.tokens += sequence[shared:]
            self.depths += range(shared, len(sequence))
            self.ends += [0] * (len(sequence) - shared)
            for node in path:
                self.ends[node] = len(self.tokens)
            self.paths[sequence] = path


def log_probabilities(
    network: Any, embed: Callable[[torch.Tensor], torch.Tensor], endings: Sequence[Ending]
) -> list[torch.Tensor]:
    """For each ending, those of its tokens."""
    # Nothing is predicted from an ending's last token.
    read = [ending.prompt + ending.tokens[:-1] for ending in endings]
    tree, device = _Tree(set(read)), network.device
    steps = [
        list(zip(tree.paths[sequence][len(ending.prompt) - 1 :], ending.tokens, strict=True))
        for sequence, ending in zip(read, endings, strict=True)
    ]
    wanted = sorted({step for ending in steps for step in ending})
    tokens, depths, ends = (
        torch.tensor(part, device=device) for part in (tree.tokens, tree.depths, tree.ends)
    )
    cache: Any = DynamicCache()
    cached, scores = tokens[:0], []
    for new in torch.arange(len(tokens), device=device).split(_TOKENS_AT_ONCE):  # type: ignore[no-untyped-call]
        first, stop = int(new[0]), int(new[-1]) + 1
        # Finished branches are dropped, so the cache is never longer than one prompt.
        is_open = ends[cached] > first
        for layer in cache.layers:
            layer.keys, layer.values = layer.keys[:, :, is_open], layer.values[:, :, is_open]
        cached = torch.cat([cached[is_open], new])
        visible = (cached <= new[:, None]) & (new[:, None] < ends[cached])
        bias = torch.zeros_like(visible, dtype=network.dtype).masked_fill(~visible, -torch.inf)
        hidden = network.model.text_model(
            inputs_embeds=embed(tokens[new])[None],
            attention_mask=bias[None, None],
            position_ids=depths[new][None],
            cache=cache,
            use_cache=True,
        ).last_hidden_state[0]
        if here := wanted[bisect_left(wanted, (first, 0)) : bisect_left(wanted, (stop, 0))]:
            nodes, following = torch.tensor(here, device=device).T
            nodes, rows = nodes.unique(return_inverse=True)
            scores.append(network.lm_head(hidden[nodes - first]).float().log_softmax(-1)[rows, following])
    joined, places = torch.cat(scores), {step: place for place, step in enumerate(wanted)}
    return [joined[[places[step] for step in ending]] for ending in steps]
