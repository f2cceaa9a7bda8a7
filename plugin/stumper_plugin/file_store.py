import hashlib

from django.http import FileResponse

from stumper._formats.atomic import write_bytes
from stumper._formats.images import clean_image
from stumper._home import Home
from stumper_plugin.models import Medium


def store_image(original: bytes) -> tuple[str, dict[str, int]]:
    """Returns the cleaned image's name and size."""
    image = clean_image(original)
    file_name = hashlib.sha256(image.data).hexdigest() + image.suffix
    write_bytes(Home.from_environment().medium(file_name), image.data)
    return file_name, {"width": image.width, "height": image.height}


def send_medium(medium: Medium) -> FileResponse:
    file = Home.from_environment().medium(medium.file_name).open("rb")
    return FileResponse(file, headers={"Cache-Control": "private, max-age=3600"})
