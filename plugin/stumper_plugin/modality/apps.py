from django.apps import AppConfig


class ModalityConfig(AppConfig):
    name = "stumper_plugin.modality"
    label = "stumper_modality"
    default_auto_field = "django.db.models.BigAutoField"
