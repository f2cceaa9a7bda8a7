"""BLIP-VQA (Li et al. 2022), by hub name or folder."""

import hashlib
from functools import lru_cache
from pathlib import Path

import torch
from huggingface_hub import try_to_load_from_cache
from PIL import Image
from transformers import AutoConfig, BlipForQuestionAnswering, BlipProcessor

MAX_ANSWER_TOKENS = 20
CACHED_IMAGES = 128  # 1.8 MB each


class Blip:
    def __init__(self, name: str) -> None:
        if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
            raise FileNotFoundError("the server has no such folder")
        try:
            # A downloaded model causes no network traffic, and cannot change in the middle of a study.
            self._load(name, offline=True)
        except OSError:
            self._load(name, offline=False)
        self.version = _version(name)
        # Stored images are named by their content, so a path never goes stale.
        self._embeddings = lru_cache(CACHED_IMAGES)(self._encode)

    def _load(self, name: str, *, offline: bool) -> None:
        config = AutoConfig.from_pretrained(name, local_files_only=offline, trust_remote_code=False)
        if "BlipForQuestionAnswering" not in (config.architectures or []):
            raise ValueError(f"it is a {config.model_type} model, and not BLIP for question answering")
        self._processor = BlipProcessor.from_pretrained(name, local_files_only=offline)
        self._model = BlipForQuestionAnswering.from_pretrained(
            name, local_files_only=offline, use_safetensors=True, dtype=torch.float32
        )

    def _encode(self, image: Path) -> torch.Tensor:
        with Image.open(image) as picture:
            pixels = self._processor(images=picture.convert("RGB"), return_tensors="pt").pixel_values
        embeddings: torch.Tensor = self._model.vision_model(pixel_values=pixels)[0]
        return embeddings

    @torch.inference_mode()
    def answer(self, image: Path, question: str) -> str:
        """The stock `generate`, split so that an image is encoded once for all its questions."""
        model = self._model
        text = model.text_decoder.config
        asked = self._processor(text=question, truncation=True, return_tensors="pt").input_ids
        understood = model.text_encoder(input_ids=asked, encoder_hidden_states=self._embeddings(image))[0]
        tokens = model.text_decoder.generate(
            input_ids=torch.tensor([[model.decoder_start_token_id]]),
            eos_token_id=text.sep_token_id,
            pad_token_id=text.pad_token_id,
            encoder_hidden_states=understood,
            max_new_tokens=MAX_ANSWER_TOKENS,
        )
        return str(self._processor.decode(tokens[0], skip_special_tokens=True)).strip()


def _version(name: str) -> str:
    """A hub model's commit, or the digest of a folder's weights. Exports show it, so it holds no path."""
    if not (folder := Path(name)).is_dir():
        return f"{name}@{Path(str(try_to_load_from_cache(name, 'config.json'))).parent.name[:12]}"
    digest = hashlib.sha256()
    for weights in sorted(folder.glob("*.safetensors")):
        with weights.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"{folder.name}@{digest.hexdigest()[:12]}"
