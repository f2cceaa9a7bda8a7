"""The source's masked model and forests, as the ML backend runs them."""

from dataclasses import dataclass
from typing import Any

from stumper._core.chat.settings import id_of
from stumper._kinds.clips.masking import UNTRAINED, Asked, Recipe, live_name
from stumper._kinds.clips.rules import halves
from stumper._kinds.clips.stored_forests import version_of
from stumper_plugin import backend
from stumper_plugin.clips import masked_model, stored_map
from stumper_plugin.clips.map_models import ForestVersion, Run
from stumper_plugin.clips.models import Instance
from stumper_plugin.models import Study, digest_of
from stumper_plugin.multimodal.study import settings_of


@dataclass(frozen=True)
class Scorer:
    source: Study
    recipe: Recipe
    # Without a run, the model is as it came. Forests know only the model whose scores they were fitted on.
    run: Run | None

    @classmethod
    def of(cls, source: Study) -> "Scorer":
        if (run := stored_map.run_in_use(source)) and run.recipe:
            return cls(source, masked_model.recipe_for(source, run), run)
        return cls(source, masked_model.recipe_for(source, None), None)

    @property
    def name(self) -> str:
        return live_name(self.recipe)

    @property
    def key(self) -> str:
        """Equal where scores can be compared."""
        # A served model's address and key may change.
        by_version = self.recipe.model_copy(update={"model": id_of(self.recipe.model)})
        return digest_of(f"{live_name(by_version)} {self.run and self.run.uid}")

    @property
    def forests(self) -> ForestVersion | None:
        return stored_map.forests_of(self.source) if self.run else None

    @property
    def is_served(self) -> bool:
        return not isinstance(self.recipe.model, str)

    def score(self, span: Instance, question: str, options: list[str], seconds: float) -> dict[str, Any]:
        """Gives the `probabilities`, the `model_version`, and the half whose `model` it was."""
        trained = self.run.trained if self.run else {}
        half = halves.stranger_to(span.clip.name, self.recipe.seed) if trained else UNTRAINED
        asked = Asked(
            id=span.pk,
            sources=span.clip.sources,
            start=span.start,
            end=span.end,
            text=question,
            options=options,
        )
        scores = masked_model.score(self.source, self.recipe, self.run, half, asked, seconds)
        return scores.model_dump(include={"probabilities", "model_version"}) | {"model": half}

    def predict(self, scored: dict[str, Any], answer: int) -> tuple[str, dict[str, float]]:
        """The forests' version, and their probability that each modality solves it."""
        if not self.run or scored["model_version"] != self.run.version or not (forests := self.forests):
            return "", {}
        return version_of(forests.digest), predicted(forests, scored | {"answer": answer})


def stops_writing(study: Study) -> str:
    """Why the source's served model may give no further feedback, if that is so."""
    scorer = Scorer.of(study.source_link.source)
    why = masked_model.limit_reached(scorer.source, scorer.recipe, settings_of(study).options)
    return why and f"in {scorer.source.name}, {why}"


def predicted(forests: ForestVersion, row: dict[str, Any]) -> dict[str, float]:
    [prediction] = backend.pre_annotations(forests.digest, [{"id": 1, "data": row}])
    return stored_map.predicted(prediction) if prediction else {}
