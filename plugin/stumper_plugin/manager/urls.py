from django.urls import URLPattern, URLResolver, include, path

from stumper._settings import KINDS
from stumper_plugin.manager import views

_of_a_study: list[URLPattern | URLResolver] = [
    path("", views.Definition.as_view()),
    path("status/", views.Status.as_view()),
    path("annotators/", views.Annotators.as_view()),
    path("revoke/", views.Revoke.as_view()),
    path("assign/", views.Assign.as_view()),
    path("advance/", views.Advance.as_view()),
    path("train/", views.Train.as_view()),
    path("cancel/", views.Cancel.as_view()),
    path("jobs/<int:job_id>/", views.OneJob.as_view()),
    path("records/", views.Records.as_view()),
    path("failures/", views.Failures.as_view()),
    path("retry/", views.Retry.as_view()),
    path("report/", views.WriteReport.as_view()),
    path("", include("stumper_plugin.crowd.manager_api")),
    *(path("", include(f"stumper_plugin.{kind}.manager_api")) for kind in KINDS),
]

urlpatterns = [
    path("health/", views.Health.as_view()),
    path("studies/", views.Studies.as_view()),
    path("studies/<name>/", include(_of_a_study)),
]
