"""How a question's options are put to a model that reads them as a list, and which one its reply means."""

import math
import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from stumper._core.chat.replies import Token
from stumper._core.rules.sampling import shuffled

# After more than this, the model has reasoned its way to the letter, and is sure of it either way.
_MOST_TOKENS = 20


def orders(question: str, options: Sequence[str]) -> list[list[int]]:
    """Each option stands once in each place. Nothing depends on the order in the file."""
    by_text = sorted(range(len(options)), key=lambda index: options[index])
    first = [by_text[index] for index in shuffled(f"{question} {sorted(options)}", len(options))]
    return [first[turn:] + first[:turn] for turn in range(len(first))]


def mean_over(shares_by_order: Sequence[Sequence[float]], in_orders: Sequence[Sequence[int]]) -> list[float]:
    """Takes shares by place, and gives them by option."""
    return [
        sum(shares[order.index(option)] for shares, order in zip(shares_by_order, in_orders, strict=True))
        / len(in_orders)
        for option in range(len(in_orders[0]))
    ]


def listed(question: str, options: Sequence[str]) -> str:
    return "\n".join(
        [question, *(f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False))]
    )


def chosen(reply: str, options: Sequence[str]) -> int | None:
    """The place of the option that a reply names, if it names one and no other."""
    text = re.sub(r"[*_`$]|</?answer>|<\|\w+\|>|\\(?:boxed|text\w*)", "", reply).strip()
    letter = f"([{LETTERS[: len(options)]}])"
    # "A dog" and "I think" begin with words, and "B or C" is no choice.
    ends = r"(?![\w'\u2019-])(?![\])}]?\s*(?:or|and|,|/)\s*\(?[A-J]\b)(?:(?<![AI])|(?! +[a-z]))"
    alone = re.fullmatch(rf"\W*{letter}\W*", text, re.IGNORECASE)
    marked = re.findall(
        rf"(?i:answer|guess|choice|option is|choose|go with)(?i:\s+(?:is|would be))?\W{{0,6}}"
        rf"(?i:option )?{letter}{ends}",
        text,
    )
    leading = re.match(rf"\W*(?i:option )?{letter}{ends}\s*(?:[.):\]\n-]|$)", text)
    last_line = re.search(rf"\n\W*{letter}\W*$", text)
    if named := (alone and alone[1]) or (marked and marked[-1]) or (last_line and last_line[1]):
        return LETTERS.index(str(named).upper())
    if leading and not re.search(r"\n\W*[A-J][.)] ", text):
        return LETTERS.index(leading[1])
    bare = [_bare(option) for option in options]
    said = _bare(re.sub(r"(?i)^(?:the )?answer(?: is)?:?", "", text))
    return bare.index(said) if said and said in bare else None


def _bare(text: str) -> str:
    return text.casefold().strip(" .!\"'")


def shares_of(tokens: Sequence[Token], place: int, count: int) -> list[float] | None:
    """By place, from the log-probabilities of the token that holds the chosen letter."""
    token = next((token for token in tokens if _letter_in(token) == LETTERS[place]), None)
    if token is None or len(tokens) > _MOST_TOKENS or len(token.top_logprobs) < 2:
        return None
    likely = {rival.token: rival for rival in (*token.top_logprobs, token) if rival.logprob <= 0}
    weights = [
        sum(math.exp(rival.logprob) for rival in likely.values() if _letter_in(rival) == letter)
        for letter in LETTERS[:count]
    ]
    return [weight / sum(weights) for weight in weights] if weights[place] else None


def _letter_in(token: Token) -> str:
    return token.token.strip(" \n(*.\u2581\u0120")
