"""Run by a test inside Django: makes an account like an adopted Label Studio's, and prints its tokens."""

import json
import sys

import django

if __name__ == "__main__":
    django.setup()
    from organizations.models import Organization

    from stumper_plugin.studio import accounts, tokens

    user = accounts.User.objects.create_user(*sys.argv[1:3], is_staff=True, is_superuser=True)
    user.active_organization = Organization.create_organization(user, legacy_api_tokens_enabled=True)
    user.save()
    print(json.dumps({"personal": tokens.issue(user), "legacy": user.auth_token.key}))
