"""A model of one's own: it names the colour of an image, or of the half that the question mentions.

Install this folder beside Stumper, and name `nearest-colour` or `nearest-colour:red,green,blue` as a model.
"""

import numpy as np
from PIL import Image, ImageColor

_HALVES = {"left": np.s_[:, :4], "right": np.s_[:, 4:], "top": np.s_[:4], "bottom": np.s_[4:]}


class NearestColour:
    def __init__(self, argument: str, device: str) -> None:
        names = (argument or "black,white,gray,red,green,blue,yellow,orange,brown").split(",")
        self._colours = {name: np.array(ImageColor.getrgb(name)) for name in names}
        # Every try is logged with the version, so it must change whenever the answers can.
        self.version = "1-" + "-".join(names)

    def encode(self, image: Image.Image) -> np.ndarray:
        """Optional. Runs once an image, when its task is served. Without it, `answer` gets the images."""
        return np.asarray(image.resize((8, 8)))

    def answer(self, images: list[np.ndarray], questions: list[str]) -> list[str]:
        return [self._name(pixels, question) for pixels, question in zip(images, questions, strict=True)]

    def _name(self, pixels: np.ndarray, question: str) -> str:
        part = next((half for word, half in _HALVES.items() if word in question.lower()), np.s_[:])
        mean = pixels[part].mean(axis=(0, 1))
        return min(self._colours, key=lambda name: np.linalg.norm(self._colours[name] - mean))
