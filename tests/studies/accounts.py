"""Label Studio's own forms for signing up and logging in."""

import re

import httpx

PASSWORD = "a-long-password"


def through_the_form(url, page, email, password=PASSWORD):
    http = httpx.Client(base_url=url, timeout=60)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', http.get(page).text)[1]
    form = {"email": email, "password": password, "csrfmiddlewaretoken": token}
    assert http.post(page, data=form).status_code == 302
    return http


def joined_by_the_invite_link(server, email):
    link = server.as_manager().get("/api/invite").json()["invite_url"]
    return through_the_form(server.url, link, email)
