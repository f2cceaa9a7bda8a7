"""Requests to the plugin's API and for Label Studio's files, signed by Label Studio's own SDK."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import httpx
from label_studio_sdk.base_client import LabelStudioBase
from label_studio_sdk.core.api_error import ApiError

from stumper._core import credentials
from stumper._core.errors import InputError, ServerError
from stumper._core.http import client_for


class Connection:
    def __init__(self, url: str, api_key: str) -> None:
        self.url = url.strip().rstrip("/")
        self.api_key = credentials.api_key(api_key)
        try:
            self._http = client_for(self.url, timeout=300)
            self._signer = self._new_signer()
        except ApiError as error:
            raise InputError(f"the API key cannot be used: {error.body}") from None
        except (ValueError, httpx.InvalidURL) as error:
            raise InputError(f"{url!r} is not a server's address ({error})") from None

    def change_key(self, api_key: str) -> None:
        self.api_key = api_key
        self._signer = self._new_signer()

    def _new_signer(self) -> LabelStudioBase:
        """The base of `LabelStudio` exchanges tokens in the same way, and imports seconds sooner."""
        return LabelStudioBase(base_url=self.url, api_key=self.api_key, httpx_client=self._http)

    def _open(self, method: str, path: str, options: dict[str, Any]) -> httpx.Response:
        headers = self._signer._client_wrapper.get_headers()
        request = self._http.build_request(method, self.url + path, headers=headers, **options)
        return self._http.send(request, stream=True)

    def _open_with_renewal(self, method: str, path: str, options: dict[str, Any]) -> httpx.Response:
        """An access token lasts five minutes, and may run out on its way to the server."""
        if (response := self._open(method, path, options)).status_code != httpx.codes.UNAUTHORIZED:
            return response
        response.close()
        self._signer = self._new_signer()
        if hasattr(options.get("content"), "seek"):
            options["content"].seek(0)
        return self._open(method, path, options)

    @contextmanager
    def streaming(self, path: str, method: str = "GET", **options: Any) -> Iterator[httpx.Response]:
        """A signed request for any path of the server."""
        try:
            with closing(self._open_with_renewal(method, path, options)) as response:
                if response.status_code == httpx.codes.UNAUTHORIZED:
                    raise self._refused()
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ServerError(f"cannot reach {self.url} ({error}); is the server running?") from None
        except ApiError:
            raise self._refused() from None
        except ValueError:
            raise ServerError(f"{self.url} does not answer as Label Studio does") from None

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self.streaming(f"/api/stumper/{path}", method, **options) as response:
            response.read()
        if response.is_success:
            return response
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        failure = response.json() if is_json else {}
        if response.status_code == httpx.codes.FORBIDDEN and failure.get("code") != "not_a_manager":
            raise self._refused()
        detail = failure.get("detail")
        if response.is_client_error and detail:
            raise InputError(detail)
        hint = "its log says why" if response.is_server_error else "does it have Stumper's plugin?"
        raise ServerError(detail or f"{self.url} answered {response.status_code}; {hint}")

    def _refused(self) -> InputError:
        return InputError(
            f"{self.url} refused the API key; it takes a manager's personal access token, "
            "and none that has been replaced"
        )
