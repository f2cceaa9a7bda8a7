import pytest

from stumper_backend.app import create_app

QUESTION = {"model": "none", "image": "0" * 64 + ".jpg", "question": "What?", "wait_seconds": 1}


@pytest.fixture
def client(monkeypatch, tmp_path):
    monkeypatch.setenv("STUMPER_HOME", str(tmp_path))
    monkeypatch.setenv("STUMPER_BACKEND_SECRET", "secret")
    return create_app().test_client()


@pytest.mark.parametrize("auth", [None, ("stumper", ""), ("stumper", "sécret")])
@pytest.mark.parametrize("route", ["/answer", "/load"])
def test_only_health_needs_no_secret(client, route, auth):
    assert client.post(route, json=QUESTION, auth=auth).status_code == 401
    assert client.get("/health").json == {"status": "UP"}


@pytest.mark.parametrize(("image", "status"), [("../secrets.json", 400), (QUESTION["image"], 404)])
def test_images_come_only_from_the_file_store(client, image, status):
    response = client.post("/answer", json={**QUESTION, "image": image}, auth=("stumper", "secret"))
    assert response.status_code == status
    assert "image" in response.json["detail"]
