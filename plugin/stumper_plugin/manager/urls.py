from collections import defaultdict

from django.urls import URLPattern, include, path

from stumper._api.managers import MANAGERS, NEW_TOKEN
from stumper._api.studies import EXAMPLE_IMAGES, HEALTH, STUDIES
from stumper_plugin.endpoints import Endpoint
from stumper_plugin.kinds import all_kinds
from stumper_plugin.manager import manager_api, views
from stumper_plugin.people import manager_api as people_api
from stumper_plugin.prolific import manager_api as prolific_api


def _of_a_study() -> list[URLPattern]:
    by_path: dict[str, dict[str, dict[str, Endpoint]]] = defaultdict(dict)
    for name, kind in all_kinds().items():
        for endpoint in (
            *manager_api.ENDPOINTS,
            *people_api.ENDPOINTS,
            *prolific_api.ENDPOINTS,
            *kind.endpoints,
        ):
            by_path[endpoint.path].setdefault(endpoint.method, {})[name] = endpoint
    return [path(route, views.OfAStudy.as_view(endpoints=own)) for route, own in by_path.items()]


urlpatterns = [
    path(HEALTH.path, views.Health.as_view()),
    path(MANAGERS.path, views.Managers.as_view()),
    path(NEW_TOKEN.path, views.NewToken.as_view()),
    path(STUDIES.path, views.Studies.as_view()),
    path(EXAMPLE_IMAGES, views.ExampleImages.as_view()),
    path("studies/<name>/", include(_of_a_study())),
]
