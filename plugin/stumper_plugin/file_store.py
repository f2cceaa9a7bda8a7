import hashlib
from io import BytesIO
from mimetypes import guess_type

from django.http import FileResponse, HttpRequest
from ranged_fileresponse import RangedFileResponse

from stumper._formats.atomic import write_bytes
from stumper._formats.images import clean_image
from stumper._home import Home


def store_image(original: bytes) -> tuple[str, dict[str, int]]:
    """Returns the cleaned image's name and size."""
    image = clean_image(original)
    return store(image.data, image.suffix), {"width": image.width, "height": image.height}


def store(data: bytes, suffix: str) -> str:
    file_name = hashlib.sha256(data).hexdigest() + suffix
    write_bytes(Home.from_environment().medium(file_name), data)
    return file_name


def send_medium(request: HttpRequest, file_name: str) -> FileResponse:
    data = Home.from_environment().medium(file_name).read_bytes()
    headers = {"Cache-Control": "private, max-age=3600", "Content-Length": len(data)}
    # Browsers can seek in audio only by asking for a range.
    response: FileResponse = RangedFileResponse(
        request, BytesIO(data), content_type=guess_type(file_name)[0], headers=headers
    )
    return response
