"""What an adversarial study's served models have cost, and what has gone wrong with them."""

from stumper._api.studies import UsedModel
from stumper._core.chat.replies import DECLINED, Reply
from stumper._core.chat.usage import Usage
from stumper_plugin.adversarial.models import Call
from stumper_plugin.adversarial.study import settings_of
from stumper_plugin.crowd import model_usage
from stumper_plugin.crowd.models import ModelUsage
from stumper_plugin.models import Study


def count(study: Study, call: Call, reply: Reply) -> None:
    price = model_usage.price_of(settings_of(study).served.get(call.model)) or call.price
    row, _ = study.model_usage.get_or_create(
        model=call.model, round=call.round, served_name=reply.served_name, defaults={"price": price}
    )
    # A refusal is about one question, and says nothing of the model's health.
    is_trouble = reply.failure and (reply.failure == "cut_off" or reply.failure not in DECLINED)
    model_usage.add(row, Usage.of(reply), reply.detail if is_trouble else "")


def limit_reached(study: Study) -> str:
    """Why no served model may be asked, if that is so."""
    settings = settings_of(study)
    return model_usage.over_cost(study, settings.max_model_cost) if settings.served else ""


def stops_writing(study: Study) -> str:
    settings = settings_of(study)
    return limit_reached(study) if settings.served.keys() & set(settings.pool) else ""


def rows_by_model(study: Study) -> dict[str, list[ModelUsage]]:
    return model_usage.rows_by_model(study, settings_of(study).served)


def summary(study: Study, by_model: dict[str, list[ModelUsage]]) -> list[UsedModel]:
    return model_usage.summary(settings_of(study).served, by_model)


def warnings(study: Study, by_model: dict[str, list[ModelUsage]]) -> list[str]:
    said = [f"Writing has stopped: {why}."] if (why := stops_writing(study)) else []
    said += model_usage.warnings(settings_of(study).served, by_model)
    for model, rows in by_model.items():
        for round in sorted({row.round for row in rows} - {0}):
            if (names := [row.served_name for row in rows if row.round == round and row.served_name])[1:]:
                said.append(
                    f"The server of {model} named different models during round {round}: {', '.join(names)}. "
                    "The export has each try's."
                )
    return said
