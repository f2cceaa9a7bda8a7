"""The app for label-studio-ml 2. docs/how-to/stock-label-studio.md has the commands."""

from label_studio_ml.api import init_app

from stumper_backend.label_studio_ml import StumperModel

app = init_app(model_class=StumperModel)
