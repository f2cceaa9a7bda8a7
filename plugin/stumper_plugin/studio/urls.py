"""The URL table for everyone but annotators."""

from core.urls import urlpatterns as stock
from django.http import JsonResponse
from django.urls import include, path, re_path

from stumper_plugin.annotator.replies import signed_out
from stumper_plugin.annotator.urls import public
from stumper_plugin.manager import views

urlpatterns = [
    *public,
    path("stumper/media/<file_name>", views.medium_for_data_manager),
    re_path(r"^stumper/", signed_out),
    path("api/stumper/", include("stumper_plugin.manager.urls")),
    # The stock view fetches its tips from GitHub.
    re_path(r"^heidi-tips/?$", lambda request: JsonResponse({})),
    *stock,
]
