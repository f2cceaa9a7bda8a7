"""Pretrained networks that look, read, listen and watch. Each loads when it is first needed."""

from stumper_backend.choice.encoders.listener import Listener
from stumper_backend.choice.encoders.looker import Looker
from stumper_backend.choice.encoders.reader import Reader
from stumper_backend.choice.encoders.watcher import View, Watcher

__all__ = ["Listener", "Looker", "Reader", "View", "Watcher"]
