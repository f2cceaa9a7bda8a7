"""Has a chunk scored by a served model. Each question is stored at once, since it has been paid for."""

import time

from stumper import InputError, ServerError
from stumper._core.chat.replies import LASTING, NoAnswer
from stumper._kinds.clips.masking import UNTRAINED, live_name
from stumper_plugin import backend
from stumper_plugin.background.running import GiveUp, TryLater
from stumper_plugin.clips import masked_model
from stumper_plugin.modality.extend import chunks
from stumper_plugin.modality.models import Chunk

# An hour of sound may have to be transcribed first.
_WAIT_SECONDS = 3600


def carry_out(chunk: Chunk) -> None:
    plan, run = chunks.plan(chunk), chunk.run
    scored = set(run.outputs.filter(instance__in=chunk.instances).values_list("instance", flat=True))
    for done, asked in enumerate(plan.questions):
        chunk.change(progress=(progress := done / len(plan.questions)))
        if asked.id in scored:
            continue
        run.study.refresh()
        if why := masked_model.limit_reached(run.study, plan.recipe, len(asked.options)):
            raise GiveUp(why)
        try:
            # A model that cannot be used is named with its cause, and is tried anew by the next `extend`.
            while not backend.loaded_version(live_name(plan.recipe)):
                time.sleep(0.2)
            scores = masked_model.score(run.study, plan.recipe, None, UNTRAINED, asked, _WAIT_SECONDS)
        except InputError as error:
            raise GiveUp(str(error)) from None
        except backend.Unreachable as error:
            raise TryLater(str(error)) from None
        except backend.ModelTooSlow:
            raise ServerError("the model did not answer in time" + chunks.blame(plan, progress)) from None
        except NoAnswer as error:
            if error.failure in LASTING:
                raise GiveUp(str(error)) from None
            raise ServerError(str(error) + chunks.blame(plan, progress)) from None
        row = {"id": asked.id, "model": UNTRAINED, **scores.model_dump(include={"probabilities", "omitted"})}
        chunks.store_rows(chunk, plan, scores.model_version, [row] if scores.probabilities else [])
        chunk.note_headway()
    chunks.finish(chunk)
