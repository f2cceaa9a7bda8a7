"""Confines the accounts that are neither managers nor annotators."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse

from stumper_plugin.studio import accounts, fence, tokens

# Django's admin pages could change a manager's password.
_FOR_MANAGERS = ("/stumper/", "/api/stumper/", "/admin/")


class Access:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        if hasattr(request, "annotator"):
            return self.get_response(request)
        others = []
        for user in (request.user, tokens.legacy_user(request)):
            if user is None or not user.is_authenticated:
                continue
            if (manager := accounts.managers().filter(user=user.pk).first()) is None:
                others.append(user)
            elif tokens.is_replaced(request, manager):
                return JsonResponse({"detail": "This token has been replaced."}, status=401)
        if not others:
            return self.get_response(request)
        if request.path_info.startswith(_FOR_MANAGERS) or any(map(accounts.works_beside_studies, others)):
            request.urlconf = "stumper_plugin.annotator.not_a_manager_urls"
            return self.get_response(request)
        # They have projects of their own, in an adopted Label Studio.
        with fence.around_studies(request):
            return self.get_response(request)
