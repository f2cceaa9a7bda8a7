from django.urls import include, path

from stumper_plugin.manager import views

_of_a_study = [
    path("", views.Definition.as_view()),
    path("status/", views.Status.as_view()),
    path("known-uploads/", views.KnownUploads.as_view()),
    path("media/", views.Media.as_view()),
    path("media/<file_name>/", views.MediumFile.as_view()),
    path("annotators/", views.Annotators.as_view()),
    path("revoke/", views.Revoke.as_view()),
    path("advance/", views.Advance.as_view()),
    path("records/", views.Records.as_view()),
    path("tasks/<int:task_id>/close/", views.CloseTask.as_view()),
]

urlpatterns = [path("studies/", views.Studies.as_view()), path("studies/<name>/", include(_of_a_study))]
