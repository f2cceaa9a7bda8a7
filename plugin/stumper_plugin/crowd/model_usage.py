"""How often a study's served models have been called, and what that has cost."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.db.models import F
from django.utils import timezone

from stumper._api.studies import UsedModel
from stumper._core.chat.settings import Price, ServedModel
from stumper._core.chat.usage import Usage
from stumper._core.rules.money import shown
from stumper_plugin.crowd.models import ModelUsage
from stumper_plugin.errors import Refused
from stumper_plugin.models import Study

STOPPED = "Writing is paused, because the study has used up its budget for models."
# By their versions.
Served = Mapping[str, ServedModel]


def add(row: ModelUsage, usage: Usage, last_failure: str) -> None:
    counts = {name: F(name) + count for name, count in usage}
    ModelUsage.objects.filter(pk=row.pk).update(
        **counts, last_failure=last_failure, last_call_at=timezone.now()
    )


def price_of(model: ServedModel | None) -> dict[str, float] | None:
    return model.price.model_dump() if model and model.price else None


def take_new_prices(study: Study, served: Served) -> None:
    """A price that was missing or wrong is corrected for the earlier calls too."""
    for version, model in served.items():
        study.model_usage.filter(model=version).update(price=price_of(model))


def cost_of(rows: Iterable[ModelUsage]) -> float | None:
    costs = [Price(**row.price).of(row.input_tokens, row.output_tokens) for row in rows if row.price]
    return sum(costs) if costs else None


def over_cost(study: Study, most: float | None) -> str:
    """Why no served model may be asked, if that is so."""
    if most is None or (spent := cost_of(study.model_usage.all()) or 0) < most:
        return ""
    currency = study.settings.pay.currency
    return (
        f"the served models have cost {shown(spent, currency)}, and max_model_cost is "
        f"{shown(most, currency)}. Raise it in the study file, and run `stumper create`"
    )


def task_given_back() -> Refused:
    return Refused(409, "gone", f"{STOPPED} This task does not count against you.")


def rows_by_model(study: Study, served: Served) -> dict[str, list[ModelUsage]]:
    """The latest last. The study's own models are there before their first call."""
    rows = defaultdict(list, {version: list[ModelUsage]() for version in served})
    for row in study.model_usage.order_by("last_call_at"):
        rows[row.model].append(row)
    return rows


def summary(served: Served, by_model: dict[str, list[ModelUsage]]) -> list[UsedModel]:
    return [
        {
            "model": version,
            "calls": sum(row.calls for row in rows),
            "failed": sum(row.failed for row in rows),
            "input_tokens": sum(row.input_tokens for row in rows),
            "output_tokens": sum(row.output_tokens for row in rows),
            "cost": cost_of(rows) or (0 if price_of(served.get(version)) else None),
        }
        for version, rows in by_model.items()
    ]


def warnings(served: Served, by_model: dict[str, list[ModelUsage]]) -> list[str]:
    said = []
    for version, rows in by_model.items():
        if rows and rows[-1].last_failure and version in served:
            said.append(f"The latest question to {version} got no answer: {rows[-1].last_failure}.")
        if unmetered := sum(row.unmetered for row in rows if row.price):
            said.append(f"The cost of {version} is too low. Answers with no count of tokens: {unmetered}.")
    return said
