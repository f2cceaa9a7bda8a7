from django.apps import AppConfig


class StumperConfig(AppConfig):
    name = "stumper_plugin"
    label = "stumper"
    default_auto_field = "django.db.models.BigAutoField"
