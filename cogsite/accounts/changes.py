from django.contrib.auth.models import User
from django.db import transaction
from django.utils.crypto import get_random_string

from cogsite.common.wording import listed
from studies.projects.access import owned_alone


def reset_superuser(username: str) -> tuple[User, str]:
    """Create the account if need be, and give it a new random password."""
    user, _ = User.objects.get_or_create(username=username, defaults={"is_staff": True, "is_superuser": True})
    password = get_random_string(16, "abcdefghjkmnpqrstuvwxyzABCDEFGHJKMNPQRSTUVWXYZ23456789")
    user.set_password(password)
    user.save()
    return user, password


@transaction.atomic
def obstacles_to_change(user: User, *, active: bool, superuser: bool) -> list[str]:
    """Why the stored account cannot become this. Deleting it is like making it inactive.

    Make the change in the same transaction: two superusers who demote each other then take turns.
    """
    found = []
    managers = User.objects.filter(is_superuser=True, is_active=True)
    locked = list(managers.select_for_update(no_key=True).order_by("pk"))
    successors = [other for other in locked if other != user and other.has_usable_password()]
    if user in locked and not successors and not (active and superuser):
        found.append(
            f"“{user}” is the only superuser who can log in, so nobody could manage accounts afterwards. "
            "Make another account a superuser first."
        )
    if not active and (projects := owned_alone(user)):
        found.append(
            f"“{user}” is the only owner of {listed([f'“{project}”' for project in projects])}. "
            "First make someone else an owner, under Team on the project’s page, or delete the project."
        )
    return found
