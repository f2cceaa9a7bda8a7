"""Times each page of the dashboard over HTTP, on a study of the paper's size and on one a hundredth of it.

    python benchmarks/dashboard.py MODEL [IMAGES]

It needs a running server in STUMPER_HOME that you can throw away, since it leaves both studies there.
"""

import json
import os
import re
import sys
import time
from statistics import median

import django
import httpx

from stumper import Stumper
from stumper._home import Home, read_private

PAGES = [
    "",
    "annotators/",
    "annotators/{person}/",
    "waiting/",
    "dropped/",
    "checks/",
    "pay/",
    "models/",
    "report/",
]


def set_up_django(home):
    keys = home.keys()
    os.environ.update(
        DJANGO_SETTINGS_MODULE="stumper_plugin.studio.settings",
        STUMPER_SECRET_KEY=keys["secret_key"],
        STUMPER_DATABASE_URL=keys["database_url"],
        STUMPER_BACKEND_URL="",
        STUMPER_BACKEND_SECRET="",
    )
    django.setup()


def logged_in(login):
    http = httpx.Client(base_url=login["url"], timeout=300)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', http.get("/user/login/").text)[1]
    http.post(
        "/user/login/",
        data={"email": login["email"], "password": login["password"], "csrfmiddlewaretoken": token},
    )
    return http


def seconds(http, path):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        http.get(path).raise_for_status()
        times.append(time.perf_counter() - start)
    return round(median(times), 3)


def main(model, images=38_000):
    set_up_django(home := Home.from_environment())
    from paper_size import fill

    from stumper_plugin.models import Study

    http, found = logged_in(read_private(home.manager)), {}
    for size, people in ((int(images) // 100, 12), (int(images), 1000)):
        name = f"generated-{size}"
        Stumper().create({"name": name, "kind": "adversarial", "rehearsal": True, "models": [model]})
        study = Study.objects.get(name=name)
        rows = None if study.rounds.exists() else fill(study, size, people)
        person = study.annotators.first().pseudonym
        paths = {page: f"/stumper/dashboard/{study.pk}/{page.format(person=person)}" for page in PAGES}
        found[name] = {
            "rows": rows,
            "seconds": {page or "overview": seconds(http, paths[page]) for page in PAGES},
        }
    small, large = (each["seconds"] for each in found.values())
    print(
        json.dumps(
            {**found, "growth": {page: round(large[page] / small[page], 1) for page in small}}, indent=2
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
