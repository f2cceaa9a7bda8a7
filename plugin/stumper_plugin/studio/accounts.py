"""Label Studio's users and logins, and which of them are managers."""

from typing import Any

from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from organizations.models import Organization, OrganizationMember
from rest_framework.authentication import BaseAuthentication
from rest_framework.authtoken.models import Token
from rest_framework.request import Request
from users.functions.common import login

from stumper_plugin.models import Manager
from stumper_plugin.studio import tokens

User: Any = get_user_model()
# That of the account whose login is in the home.
OWN_EMAIL = "manager@stumper.invalid"


@transaction.atomic
def ensure_manager(email: str, password: str, token: str) -> str:
    """Makes the home's own account if it is missing. Returns `token` if it works, and otherwise a new one."""
    if (user := User.objects.filter(email=email).first()) is None:
        user = User.objects.create_user(email, password, username="manager")
        organization = Organization.create_organization(created_by=user, title="Stumper")
        grant(user, organization.pk)
        return tokens.issue(user)
    manager = grant(user, user.organization.pk)
    if not token:
        # The file with the login was lost, so nobody knows the old password.
        set_password(user, password)
    return token if tokens.belongs_to(token, user) else tokens.replace(manager)


def set_password(user: Any, password: str) -> None:
    """That also ends their logins."""
    user.set_password(password)
    user.save(update_fields=["password"])


def managers() -> QuerySet[Manager]:
    """Whoever has been removed on Label Studio's People page manages no longer."""
    removed = OrganizationMember.objects.filter(
        user=OuterRef("user"), organization=OuterRef("organization_id"), deleted_at__isnull=False
    )
    return Manager.objects.exclude(Exists(removed))


def grant(user: Any, organization_id: int) -> Manager:
    """An account of an adopted Label Studio stays in its own organisation, with its projects."""
    OrganizationMember.objects.filter(user=user, organization=organization_id).update(deleted_at=None)
    if user.active_organization_id is None:
        Organization.objects.get(pk=organization_id).add_user(user)
        user.active_organization_id = organization_id
        user.save(update_fields=["active_organization"])
    return Manager.objects.update_or_create(user=user, defaults={"organization_id": organization_id})[0]


def organization_of(user: Any) -> int:
    """The one whose studies they manage, or 0."""
    return managers().filter(user=user.pk).values_list("organization_id", flat=True).first() or 0


def works_beside_studies(user: Any) -> bool:
    """Label Studio lets anyone name any organisation as theirs, and gives the first to one who names none."""
    active = user.active_organization_id or getattr(Organization.objects.first(), "pk", 0)
    return Manager.objects.filter(organization_id=active).exists()


def create_annotator_user(organization_id: int, pseudonym: str) -> int:
    """An account with no password and no token: the personal link is the only way in."""
    user = User.objects.create_user(
        f"{pseudonym}@annotators.invalid",
        username=pseudonym,
        active_organization_id=organization_id,
        allow_newsletters=False,
    )
    Organization.objects.get(pk=organization_id).add_user(user)
    Token.objects.filter(user=user).delete()
    return int(user.pk)


def delete_users(user_ids: list[int]) -> None:
    for start in range(0, len(user_ids), 500):
        User.objects.filter(pk__in=user_ids[start : start + 500]).delete()


def log_in(request: HttpRequest, user: Any) -> None:
    # Logging in over another user empties the session, and with it the time that Label Studio's login has
    # just stored there. Emptying it first keeps that time.
    request.session.flush()
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")


class ManagerLogin(BaseAuthentication):
    """Accepts a token. A cookie counts only beside a header that no other site's page can send."""

    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        meant = getattr(request._request, "is_jwt", False) or "X-Stumper-Dashboard" in request.headers
        user = request._request.user
        return (user, None) if meant and user.is_authenticated and organization_of(user) else None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
