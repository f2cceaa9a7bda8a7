"""Stands in for label-studio-ml 2, which is on no package index, in what its source does with a model.

As a program it serves StumperModel on the port that it is given.
"""

import os
import sys
from types import SimpleNamespace

from flask import Flask, request

app, stored = Flask(__name__), {}


class LabelStudioMLBase:
    """It takes no other arguments, and keeps what it is told by project, as text."""

    def __init__(self, project_id=None, label_config=None):
        self.project_id = project_id or ""
        if label_config is not None:
            self.set("label_config", label_config)
        self.set("model_version", self.get("model_version") or "0.0.1")
        self.setup()

    def setup(self):
        pass

    def get(self, key):
        return stored.get((self.project_id, key))

    def set(self, key, value):
        assert isinstance(value, str)
        stored[self.project_id, key] = value

    @property
    def label_config(self):
        return self.get("label_config")


def model_for(config_field):
    from stumper_backend.label_studio_ml import StumperModel

    project = request.json["project"].partition(".")[0]
    return StumperModel(project_id=project, label_config=request.json[config_field])


@app.before_request
def authenticate():
    given = request.authorization and (request.authorization.username, request.authorization.password)
    return None if given == (os.environ["BASIC_AUTH_USER"], os.environ["BASIC_AUTH_PASS"]) else ("", 401)


@app.get("/health")
def health():
    return {"status": "UP"}


@app.post("/setup")
def setup():
    return {"model_version": model_for("schema").get("model_version")}


@app.post("/predict")
def predict():
    return {"results": model_for("label_config").predict(request.json["tasks"], **request.json["params"])}


if __name__ == "__main__":
    sys.modules["label_studio_ml.model"] = SimpleNamespace(LabelStudioMLBase=LabelStudioMLBase)
    import stumper_backend.label_studio_ml  # noqa: F401 - its script is imported before it listens

    app.run("127.0.0.1", int(sys.argv[1]))
