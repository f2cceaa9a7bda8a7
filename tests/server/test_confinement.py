import json
import re
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from stumper import InputError
from tests.studies.accounts import PASSWORD, joined_by_the_invite_link, through_the_form
from tests.studies.browser import Browser
from tests.studies.people import people, refused, slots, stump

METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
# All that an annotator may do. N stands for a project of their own study.
ALLOWED = [
    r"GET /(logout/?|heidi-tips/?|stumper/work)?",
    r"GET /projects/N/data/?",
    r"GET /api/(version|ml|users|tasks|label_links|dm/columns)/?",
    r"GET /api/(current-user/whoami|dm/project/?|dm/views/?|projects/N/?)",
    r"GET /api/projects/\d+/label-stream-history/?",
    r"GET /api/projects/N/instructions/?",
]


@pytest.fixture(scope="module")
def url_table(server):
    return json.loads(server.in_django(Path(__file__).with_name("url_table.py")).splitlines()[-1])


@pytest.fixture
def scene(server, new_study):
    """A verifier who holds a task, beside other people's work and another study."""
    study, other_study = new_study(server, images=2, writers=1), new_study(server)
    writer, colleague, busy, me = people(study, 4)
    written = stump(study, writer, "Which toy is it?", "writers-secret")
    colleague.answer(colleague.next_task(), "colleagues-secret", "yes")
    not_mine = writer.next_task()
    [outsider] = people(other_study, 1)
    elsewhere = outsider.next_task()
    secrets = ["writers-secret", "colleagues-secret", "zq zq", server.login["email"], other_study.name]
    secrets += [person["pseudonym"] for person in study.annotators()[:3]]
    return SimpleNamespace(**locals(), mine=me.next_task())


def walk(scene, url_table):
    """Each route, with the ids of things that exist, with and without its last slash."""
    ids = [scene.me.project, scene.outsider.project, scene.written["id"], scene.study.name]
    paths = {route.replace("{}", str(each)) for route in url_table for each in ids}
    return sorted(paths | {path.rstrip("/") or "/" for path in paths})


def test_an_annotator_is_refused_everything_outside_the_allow_list(server, scene, url_table):
    assert len(url_table) > 250
    assert {"/api/projects/{}/export", "/api/stumper/studies/{}/records/", "/admin/"} <= set(url_table)
    own = f"({scene.me.project}|{scene.writer.project})"
    allowed = re.compile("|".join(ALLOWED).replace("N", own))
    cookie = {"Cookie": f"stumper_session={scene.me.http.cookies['stumper_session']}"}
    before, reached = scene.study.status(), []
    with httpx.Client(base_url=server.url, params={"project": scene.me.project}, headers=cookie) as http:
        # Every method on every route, and GET on the other spellings too.
        routes = {route.replace("{}", scene.me.project) for route in url_table}
        for path in walk(scene, url_table):
            for method in METHODS if path in routes else ["GET"]:
                response = http.request(method, path, json={})
                assert not [secret for secret in scene.secrets if secret in response.text], (method, path)
                if not allowed.fullmatch(f"{method} {path}"):
                    assert response.status_code == 403, (method, path)
                elif response.is_success:
                    reached.append(path)
    assert "/api/current-user/whoami" in reached
    assert scene.study.status() == before


def test_a_member_who_is_not_a_manager_is_refused_everything(server, scene, url_table):
    member = joined_by_the_invite_link(server, "joined@example.org")
    cookie = {"Cookie": f"stumper_session={member.cookies['stumper_session']}", "X-Stumper-Dashboard": "1"}
    before, routes = scene.study.status(), {route.replace("{}", scene.me.project) for route in url_table}
    with httpx.Client(base_url=server.url, params={"project": scene.me.project}, headers=cookie) as http:
        for path in walk(scene, url_table):
            for method in METHODS if path in routes else ["GET"]:
                response = http.request(method, path, json={})
                assert not [secret for secret in scene.secrets if secret in response.text], (method, path)
                assert response.status_code == (302 if path.rstrip("/") == "/logout" else 403), (method, path)
        assert scene.study.status() == before
        server.client.managers.add("joined@example.org")
        assert "writers-secret" in http.get(f"/api/tasks/{scene.written['id']}/annotations/").text
        server.client.managers.remove("joined@example.org")
        assert http.get(f"/api/tasks/{scene.written['id']}/annotations/").status_code == 403


def study_rows(server, project, task):
    """The id of one row of each sort that Label Studio has for a study, and all such rows."""
    manager = server.as_manager()
    [annotation] = manager.get(f"/api/tasks/{task}/annotations/").json()
    draft = manager.post(f"/api/tasks/{task}/drafts", json={"result": annotation["result"]}).json()
    view = manager.post(
        "/api/dm/views/", json={"project": project, "data": {"title": "writers-secret"}}
    ).json()
    export = manager.post(f"/api/projects/{project}/exports/", json={}).json()
    tables = "task task_completion tasks_annotationdraft data_manager_view data_export_export"
    tables += " prediction ml_mlbackend webhook io_storages_localfilesmixin stumper_manager"
    ids = {"project": project, "task": task, "annotation": annotation["id"], "draft": draft["id"]}
    ids |= {"view": view["id"], "export": export["id"]}
    queries = [f"SELECT * FROM {table}" for table in tables.split()]
    queries.append("SELECT * FROM project WHERE organization_id = 1")
    return ids, lambda: list(map(server.sql, queries))


def test_an_account_of_another_organization_reaches_nothing_of_a_study(server, scene, url_table):
    script, email = Path(__file__).with_name("other_organization.py"), "theirs@example.org"
    tokens = json.loads(server.in_django(script, email, PASSWORD).splitlines()[-1])
    session = through_the_form(server.url, "/user/login/", email).cookies["stumper_session"]
    access = httpx.post(f"{server.url}/api/token/refresh/", json={"refresh": tokens["personal"]}).json()
    logins = [
        {"Cookie": f"stumper_session={session}", "X-Stumper-Dashboard": "1"},
        {"Authorization": f"Bearer {access['access']}"},
        {"X-Api-Key": tokens["legacy"]},
    ]
    http = httpx.Client(base_url=server.url, timeout=60)
    own = http.post("/api/projects/", json={"title": "Theirs"}, headers=logins[0]).json()["id"]
    ids, stored = study_rows(server, int(scene.writer.project), scene.written["id"])
    image = scene.written["data"]["image"]
    secrets = [*scene.secrets, scene.study.name, "Which toy", image]

    def ask(method, route, ids):
        fields = {name: ids[name] for name in ("project", "task", "view")}
        route = route.replace("entities/{}/{}", "entities/task/{}")
        path = re.sub(r"(\w*?)s?/\{\}", lambda part: part[0].format(ids.get(part[1], ids["project"])), route)
        response = http.request(method, path, params=fields, json=fields, headers=logins[0])
        assert not [secret for secret in secrets if secret in response.text], (method, path, response.text)
        return response

    before, unknown = stored(), dict.fromkeys(ids, 10**6)
    # The documentation is slow to draw, and the others would end the logins.
    for route in (route for route in url_table if not re.match("/docs/api|.*token|.*logout", route)):
        for method in METHODS:
            if (response := ask(method, route, ids)).is_success and not re.match("/api/(users|org)", route):
                # Whatever they are allowed must not depend on a study's rows.
                assert ask(method, route, unknown).is_success, (method, route, response.text)
    assert stored() == before
    for login in logins:
        assert http.get(f"/api/projects/{own}/", headers=login).status_code == 200
        for path in (f"/api/tasks/{ids['task']}/", f"/api/annotations/{ids['annotation']}/", image):
            assert http.get(path, headers=login).status_code in (403, 404), path
            assert server.as_manager().get(path).status_code == 200

    # They can name Stumper's organisation as their own, which shuts them out of their own too.
    me = http.get("/api/current-user/whoami", headers=logins[0]).json()["id"]
    ours = server.as_manager().get("/api/current-user/whoami").json()["active_organization"]
    http.patch(f"/api/users/{me}/", json={"active_organization": ours}, headers=logins[0]).raise_for_status()
    assert {http.get("/api/projects/", headers=login).status_code for login in logins} == {403}


def test_signing_out_opens_nothing(server, scene, url_table):
    with httpx.Client(base_url=server.url, params={"project": scene.me.project}, timeout=60) as http:
        for path in walk(scene, url_table):
            # Label Studio's API documentation is public, the same for everyone, and slow to draw.
            if not path.startswith("/docs/api/schema"):
                text = http.get(path).text
                assert not [secret for secret in scene.secrets if secret in text], path
        assert [http.get(path).status_code for path in ("/trigger500/", "/samples/time-series.csv")] == [
            302,
            302,
        ]
        assert http.get(scene.mine["data"]["image"]).status_code in (403, 404)
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', http.get("/user/login/").text)[1]
        form = {"email": "new@example.org", "password": "a-long-password", "csrfmiddlewaretoken": token}
        assert http.post("/user/signup/", data=form).status_code == 403
    assert server.sql("SELECT COUNT(*) FROM htx_user WHERE email = 'new@example.org'") == [(0,)]


def test_a_verifier_is_sent_the_question_and_no_answer(scene):
    assert set(scene.mine["data"]) == {"image", "question"}
    assert not [secret for secret in scene.secrets if secret in json.dumps(scene.mine)]
    with refused(403, "forbidden"):
        scene.me.ask(scene.mine, "Which toy is it?")


def test_other_peoples_tasks_media_and_projects_are_refused(scene):
    me = scene.me
    for task in (scene.not_mine, scene.written, scene.elsewhere, {"id": 10**30}):
        for action in (
            me.skip,
            me.submit,
            lambda task: me.ask(task, "What?"),
            lambda task: me.judge(task, 1, "correct"),
            lambda task: me.send_judgments(task, [True]),
            me.keep,
            me.fail,
        ):
            with refused(403, "not_yours"):
                action(task)
    for task in (scene.not_mine, scene.elsewhere):
        assert me.http.get(task["data"]["image"]).status_code == 403
    theirs = scene.outsider.project
    assert me.http.get(f"/api/dm/project?project={theirs}").status_code == 403
    assert me.http.post(f"/api/dm/actions?id=next_task&project={theirs}", json={}).status_code == 403
    assert me.http.post(f"/api/dm/actions?id=delete_tasks&project={me.project}", json={}).status_code == 403
    me.answer(scene.mine, "kite", "yes")
    assert me.http.get(scene.mine["data"]["image"]).status_code == 403


def test_forged_identities_and_model_answers_are_refused(server, new_study):
    study = new_study(server)
    [writer] = people(study, 1)
    task = writer.next_task()
    asking, submitting = (
        f"/stumper/adversarial/tasks/{task['id']}/attempts",
        f"/api/tasks/{task['id']}/annotations",
    )
    assert writer.http.post(asking, json={"question": "What?", "model_answer": "cat"}).status_code == 400
    with refused(409, "stale"):
        writer.answer(task, "never asked", "yes", attempt=1)
    writer.ask(task, "What?")

    values = {"attempt": {"number": 1}, "answer": {"text": ["kite"]}, "confidence": {"choices": ["yes"]}}
    result = [{"from_name": name, "value": value} for name, value in values.items()]
    forgeries = [
        {"result": result, "completed_by": 1},
        {"result": result, "ground_truth": True},
        {"result": result, "lead_time": 9000},
        {"result": [*result, {"from_name": "model_answer", "value": {"text": ["cat"]}}]},
        {"result": [*result, {"from_name": "tries", "value": {"text": ["made up"]}}]},
    ]
    assert [writer.http.post(submitting, json=body).status_code for body in forgeries] == [400] * 5
    # What a form on another site could send.
    plain = writer.http.post(
        submitting, content=json.dumps({"result": result}), headers={"Content-Type": "text/plain"}
    )
    assert plain.status_code == 403
    assert slots(study, "write") == {"leased": 1, "open": 2}

    assert writer.http.post(submitting, json={"result": result}).status_code == 200
    assert server.sql(
        f"SELECT u.username FROM task_completion a JOIN htx_user u ON u.id = a.completed_by_id "
        f"WHERE task_id = {task['id']}"
    ) == [(study.annotators()[0]["pseudonym"],)]


def test_annotators_have_no_token_and_no_password(server, scene):
    accounts = server.sql(
        "SELECT substr(u.password, 1, 1), t.key FROM stumper_annotator a JOIN htx_user u ON u.id = a.user_id "
        "LEFT JOIN authtoken_token t ON t.user_id = u.id"
    )
    assert set(accounts) == {("!", None)}


def test_revoking_ends_the_link_and_its_logins_and_frees_the_task(server, new_study):
    study = new_study(server)
    [person] = study.invite(names=["Kim"])
    tab, old_tab = Browser(person["link"]), Browser(person["link"])
    task = tab.next_task()
    study.revoke("kim")
    assert slots(study, "write") == {"open": 3}
    with refused(403, "signed_out"):
        tab.ask(task, "What?")
    assert "This link does not work" in httpx.get(person["link"]).text

    with pytest.raises(InputError, match="already invited"):
        study.invite(names=["kim"])
    with pytest.raises(InputError, match="no annotator named 'Kym'"):
        study.invite(names=["Kym"], renew=True)
    [renewed] = study.invite(names=["Kim"], renew=True)
    assert renewed["pseudonym"] == person["pseudonym"]
    assert Browser(renewed["link"]).next_task()["id"] == task["id"]
    with refused(403, "signed_out"):
        old_tab.next_task()


def test_a_link_preview_takes_no_slot_and_a_second_link_changes_the_person(server, new_study):
    study = new_study(server)
    with httpx.Client(base_url=server.url, follow_redirects=True) as http:
        for person in study.invite(2):
            assert "Stump the model" in http.get(person["link"]).text
            assert http.get("/api/current-user/whoami").json()["username"] == person["pseudonym"]
    assert slots(study, "write") == {"open": 3}
