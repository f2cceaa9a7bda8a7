"""How a question is put to a model, and how its reply is read."""

from typing import Any

# SmolVLM answers in sentences without it.
_BRIEFLY = "Give a very brief answer."


class Prompter:
    def __init__(self, processor: Any, *, trained_on_bare_questions: bool = False) -> None:
        self._processor, self._bare = processor, trained_on_bare_questions
        self._image_token = str(getattr(processor, "image_token", None) or "")
        special = [each.content for each in processor.tokenizer.added_tokens_decoder.values() if each.special]
        self._markers = [each for each in (*special, self._image_token) if len(each) > 1]
        self.is_chat = bool(getattr(processor, "chat_template", None)) and not self._bare

    def prompt(self, question: str) -> str:
        for marker in self._markers:
            # A writer who types "<image>" or "[SEP]" gets those letters, and not the model's control token.
            question = question.replace(marker, f"{marker[0]} {marker[1:]}")
        if self._bare:
            return question
        if not self.is_chat:
            return f"{self._image_token}Question: {question} Answer:"
        content = [{"type": "image"}, {"type": "text", "text": f"{question}\n{_BRIEFLY}"}]
        turn = [{"role": "user", "content": content}]
        return str(self._processor.apply_chat_template(turn, add_generation_prompt=True, tokenize=False))

    def reply(self, tokens: list[int]) -> str:
        text = str(self._processor.tokenizer.decode(tokens, skip_special_tokens=True)).strip()
        return text if self._bare else text.removesuffix(".")
