"""Label Studio's personal access tokens, the five-minute ones that they buy, and its legacy tokens."""

import time
from typing import Any

from django.http import HttpRequest
from jwt_auth.models import LSAPIToken
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework_simplejwt.authentication import JWTStatelessUserAuthentication
from rest_framework_simplejwt.exceptions import TokenError
from rest_framework_simplejwt.token_blacklist.models import BlacklistedToken, OutstandingToken

from stumper_plugin.models import Manager

_MARK = "stumper_from"


def issue(user: Any) -> str:
    return str(LSAPIToken.for_user(user).get_full_jwt())


def belongs_to(token: str, user: Any) -> bool:
    try:
        return bool(token) and str(LSAPIToken(token)["user_id"]) == str(user.pk)
    except TokenError:
        return False


def replace(manager: Manager) -> str:
    """Ends every token that they have, and gives a new one."""
    user: Any = manager.user
    for token in OutstandingToken.objects.filter(user=user, blacklistedtoken=None):
        BlacklistedToken.objects.create(token=token)
    user.reset_token()
    # An access token names only the second in which it was made, so the new token's are marked as well.
    manager.tokens_from = max(int(time.time()), manager.tokens_from) + 1
    manager.save(update_fields=["tokens_from"])
    new = LSAPIToken.for_user(user)
    new[_MARK] = manager.tokens_from
    return str(new.get_full_jwt())


def is_replaced(request: HttpRequest, manager: Manager) -> bool:
    if not (manager.tokens_from and getattr(request, "is_jwt", False)):
        return False
    try:
        signed = JWTStatelessUserAuthentication().authenticate(Request(request))
    except AuthenticationFailed:
        return True
    return signed is None or max(signed[1]["iat"], signed[1].get(_MARK, 0)) < manager.tokens_from


def legacy_user(request: HttpRequest) -> Any:
    """Label Studio looks at such a token only in the view, and then prefers it to the cookie."""
    try:
        signed = TokenAuthentication().authenticate(Request(request))
    except AuthenticationFailed:
        return None
    return signed and signed[0]
