from django.apps import AppConfig


class CrowdConfig(AppConfig):
    name = "stumper_plugin.crowd"
    label = "stumper_crowd"
    default_auto_field = "django.db.models.BigAutoField"
