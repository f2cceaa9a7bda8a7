from django.apps import AppConfig


class AdversarialConfig(AppConfig):
    name = "stumper_plugin.adversarial"
    label = "stumper_adversarial"
    default_auto_field = "django.db.models.BigAutoField"
