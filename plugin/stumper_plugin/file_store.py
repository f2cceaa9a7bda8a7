from django.http import FileResponse

from stumper._home import Home
from stumper_plugin.models import Medium


def send_medium(medium: Medium) -> FileResponse:
    file = Home.from_environment().medium(medium.file_name).open("rb")
    return FileResponse(file, headers={"Cache-Control": "private, max-age=3600"})
