"""Options that refer to others by place or by letter, reworded so that they make sense in any order."""

import re
from collections.abc import Sequence

_LONGEST = 2000
_NOUN = r"(?:options?|answers?|choices?|statements?|descriptions?)"
_VERB = r"(?:is|are|was|were|has|have|can|could|do|does|did|appl(?:y|ies)|(?:appear|happen|occurr?)(?:s|ed)?)"
_ABOVE = r"above(?:[- ]mentioned)?"
# In "all of the above-ground pipes" and "none of the previous owners", no option is meant.
_BY_PLACE = re.compile(
    r"(?:(?P<count>all|none|any|either|neither|both)(?: (?:one|two|three|four))?(?: of)? (?:the )?|the )"
    rf"(?P<place>(?:{_ABOVE}|below|previous|preceding|foregoing|following) (?:(?:two|three|four) )?{_NOUN}\b"
    rf"|{_NOUN} (?:(?:listed|mentioned|given) )?(?:above|below)\b"
    rf"|(?:{_ABOVE}|below)(?=\s*$|\s*[.,;!]| {_VERB}\b))",
    re.IGNORECASE,
)
_LETTER = r"(?:[A-J]|\([A-Ja-j]\))"
_BY_LETTER = re.compile(
    r"(?i:(?P<count>both|neither|either|only|all of|none of) )?(?i:(?P<noun>option|answer|choice)s? )?"
    rf"(?P<letters>{_LETTER}(?:(?:, ?|(?i:,? (?:and|or|nor|&) ))(?i:(?:option|answer|choice) )?{_LETTER})*)"
    r"(?P<rest>(?i:(?: only| both)?"
    r"(?: (?:is|are)(?: both| all)? (?:correct|right|true|incorrect|wrong|false))?)\.?)"
)
_ONE_LETTER = re.compile(r"(?:(?i:option|answer|choice) )?(?:\(([A-Ja-j])\)|\b([A-J])\b)")
# A letter that names something, as in "Team A". At the start of a sentence, "A" is only a word.
_NAMING = re.compile(
    r"(?<![\w'\u2019.-])(?:[B-H]|(?<=[\w,] )A|A(?= (?:and|or|is)\b|\.?$))(?![\w'\u2019-]|\.\w)|\([A-Ha-h]\)"
)
_LETTERED_THINGS = re.compile(
    r"\b(?:letter|vitamin|chord|blood (?:type|group)|hepatitis|(?:which|what) (?:two |of the )?(?:musical )?"
    r"(?:grade|note|key|label|team|group|gate|button|point|line|zone|section|platform|exit|row|type))s?\b",
    re.IGNORECASE,
)
_MAY_REFER = re.compile(
    r"\b(?:the above\b(?![- ](?:ground|average|water))|(?:all|none) above\W*$|above (?:is|are)\b"
    r"|(?:first|second|third|last|previous|next) (?:(?:two|three) )?(?:options?|choices?)\b"
    r"|(?:options?|choices?) \(?(?-i:[A-J1-9])\b|same as (?-i:[A-J])\W*$"
    r"|^(?:both|neither) (?:\(?[a-j1-9]\)? (?:and|nor) \(?[a-j1-9]\)?\W*$"
    r"|(?-i:[A-J]) (?:and|nor) (?-i:[A-J])\b))",
    re.IGNORECASE,
)
_BARE = re.compile(r"(both|neither)(?: of (?:them|these|the two))?(\.?)", re.IGNORECASE)
_OF_THE_OTHERS = re.compile(r"(?:all|none) of (?:these|them|the other options)\b", re.IGNORECASE)


def in_any_order(question: str, options: list[str]) -> tuple[list[str], list[str]]:
    """The options, each in its place, and a note on each that was reworded or may refer to others."""
    lettered = _by_letters(options)
    # Those that say something of their own.
    plain = [
        place
        for place, option in enumerate(options)
        if not (
            lettered[place]
            or _BY_PLACE.match(option)
            or _BARE.fullmatch(option)
            or _OF_THE_OTHERS.match(option)
        )
    ]
    wordings: dict[int, str | None] = {}
    pairs = set()
    for place, option in enumerate(options):
        if match := _BY_PLACE.match(option):
            wordings[place] = _by_place(match, place, options, plain)
        elif match := lettered[place]:
            wordings[place] = _by_letter(match, question, options, plain)
            if wordings[place] and len(meant := _places(match["letters"])) == 2:
                pairs.add(tuple(meant))
        elif _MAY_REFER.search(option) and not _BY_LETTER.fullmatch(option):
            wordings[place] = None
    if len(pairs) == 1:
        # Beside "Both A and B", "Neither" means the same two.
        pair = [options[place] for place in pairs.pop()]
        for place, option in enumerate(options):
            if match := _BARE.fullmatch(option):
                wordings[place] = _naming(match[1], pair) + match[2]
    reworded, notes = list(options), []
    for place, wording in sorted(wordings.items()):
        if wording and len(wording) <= _LONGEST:
            reworded[place] = wording
            notes.append(f"the option {options[place]!r:.60} is reworded, since options are shuffled")
        else:
            notes.append(
                f"the option {options[place]!r:.60} stays as it is; if it refers to others, reword it, "
                "since options are shuffled"
            )
    return reworded, notes


def _by_letters(options: list[str]) -> list[re.Match[str] | None]:
    """A match for each option that consists of letters which could be those of other options."""
    matches = [_BY_LETTER.fullmatch(option) for option in options]

    def could_refer(match: re.Match[str]) -> bool:
        meant = _places(match["letters"])
        if len(meant) == 1 and not (match["noun"] or match["count"]):
            return False
        # Where the options that it would mean are letters too, letters are what is asked for.
        return all(place < len(options) and not matches[place] for place in meant)

    return [match if match and could_refer(match) else None for match in matches]


def has_reworded(options: Sequence[str]) -> bool:
    """Whether one of them refers to others, in the words that `in_any_order` gives."""
    parts = ["other options", *map(_quoted, options)]
    return any(part in option for option in options for part in parts)


def _by_place(match: re.Match[str], place: int, options: list[str], plain: list[int]) -> str | None:
    count, rest = (match["count"] or "").lower(), match.string[match.end() :]
    forwards = re.search("below|following", match["place"], re.IGNORECASE)
    meant = [other for other in plain if (other > place if forwards else other < place)]
    if len(meant) < 2:
        # The data set has shuffled it to the front.
        meant = plain
    # If one of the others is right, "none" is a wrong answer wherever that one stands.
    if count == "none" or len(meant) == len(options) - 1:
        start = f"{match['count']} of the" if count else match[0][:3]
        return f"{start} other options{rest}"
    if len(meant) < 2 or (count in ("both", "neither", "either") and len(meant) > 2):
        return None
    return _naming(match["count"] or "", [options[other] for other in meant]) + rest


def _by_letter(match: re.Match[str], question: str, options: list[str], plain: list[int]) -> str | None:
    """Nothing where the letters may be the content."""
    if not set(_places(match["letters"])) <= set(plain):
        return None
    if not match["noun"]:
        said = [question, *(options[place] for place in plain)]
        # "B, A, C" may be an order of steps.
        is_a_set = re.search("and|or|&", match["letters"], re.IGNORECASE) or match["count"]
        if any(map(_NAMING.search, said)) or _LETTERED_THINGS.search(question) or not is_a_set:
            return None
    quoted = _ONE_LETTER.sub(lambda letter: _quoted(options[_place(letter)]), match["letters"])
    return " ".join(filter(None, [match["count"], quoted])) + match["rest"]


def _places(letters: str) -> list[int]:
    return [_place(letter) for letter in _ONE_LETTER.finditer(letters)]


def _place(letter: re.Match[str]) -> int:
    return ord((letter[1] or letter[2]).upper()) - ord("A")


def _naming(count: str, options: Sequence[str]) -> str:
    *firsts, last = map(_quoted, options)
    joint = {"neither": "nor", "either": "or", "any": "or"}.get(count.lower(), "and")
    start = f"{count} of" if count.lower() in ("all", "any") else count
    return f"{start} {', '.join(firsts)} {joint} {last}".lstrip()


def _quoted(option: str) -> str:
    return f"\u201c{option.removesuffix('.')}\u201d"
