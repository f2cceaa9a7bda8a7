"""What the report takes from the experiments. The training options are versions like any other."""

from typing import Any

from stumper_plugin.adversarial.experiments import outside, question_types, rewrites
from stumper_plugin.models import Study


def of(study: Study) -> dict[str, Any]:
    return {
        "types": question_types.records(study),
        "rewrites": rewrites.records(study),
        "outside": outside.scores(study),
    }
