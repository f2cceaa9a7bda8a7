"""How a question's options are put to a model that reads them as a list, and which one its reply means."""

import math
import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from stumper._core.chat.replies import Token
from stumper._core.rules.sampling import shuffled

# After more than this, the model has reasoned its way to the letter, and is sure of it either way.
_MOST_TOKENS = 20
_MARKUP = r"[*_`$]|</?answer>|<\|\w+\|>|\\(?:boxed|text\w*)"
_STATES = (
    r"(?:answer|guess|choice|option|letter)\s+(?:is|would be)|(?:answer|guess)\s*[:=]|choose|go with"
    r"|\u7b54\u6848\u662f?"
)
# "A dog" and "I think" begin with words, and "B or C" is no choice.
_ENDS_A_LETTER = (
    r"(?![A-Za-z0-9'\u2019-])(?![\])}]?\s*(?:or|and|,|/)\s*\(?[A-J]\b(?![' ][a-z]))"
    r"(?:(?<![AI])|(?! +[a-z])|(?= +(?:because|since|as|is)\b))"
)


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
    """The place of the option that a reply names. The surest way of naming one decides."""
    text, letters = re.sub(_MARKUP, "", reply).strip(), LETTERS[: len(options)]
    letter, bare = rf"([{letters}]){_ENDS_A_LETTER}", [_bare(option) for option in options]
    if alone := re.fullmatch(rf"\W*(?:option )?([{letters}])\W*", text, re.IGNORECASE):
        return letters.index(alone[1].upper())
    if (said := _bare(re.sub(r"(?i)^(?:the )?answer(?: is)?:?", "", text))) and said in bare:
        return bare.index(said)
    stated = re.findall(rf"(?i:{_STATES})\W{{0,6}}(?i:option |choice )?{letter}", text)
    if stated := stated or re.findall(rf"\b{letter}\)? is (?:the )?(?:correct|right|best)\b", text):
        return letters.index(stated[-1])
    # A reply may go through all the options, before its choice or after it.
    for part in (text.split("\n\n")[0], text):
        quoted = [
            place
            for place, option in enumerate(bare)
            if re.search(rf"(?i)(?<!\w){letters[place]}[.):\s(-]+{re.escape(option)}(?!\w)", part)
        ]
        if len(quoted) == 1 and re.search(rf"(?i)(?<!\w){letters[quoted[0]]} ?[.):(-]", part):
            return quoted[0]
    leading = re.match(rf"\W*(?i:option )?{letter}(?:[.):\]\n]| [-(])(?!.*\n\W*[A-J][.)] )", text)
    named = re.search(rf"\n\W*{letter}\W*$", text) or leading
    return letters.index(named[1]) if named else None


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
