"""What served models have been used for, in the terminal."""

from collections.abc import Sequence

from stumper._api.studies import UsedModel
from stumper._core.rules.money import shown
from stumper._output.console import table


def usage_table(models: Sequence[UsedModel], currency: str) -> None:
    table(
        ["Served model", "Calls", "Failed", "Tokens read", "Written", "Cost"],
        [
            (
                *(used["model"], used["calls"], used["failed"], used["input_tokens"], used["output_tokens"]),
                "no price" if used["cost"] is None else shown(used["cost"], currency),
            )
            for used in models
        ],
    )
