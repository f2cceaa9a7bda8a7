from django.apps import AppConfig


class MultimodalConfig(AppConfig):
    name = "stumper_plugin.multimodal"
    label = "stumper_multimodal"
    default_auto_field = "django.db.models.BigAutoField"
