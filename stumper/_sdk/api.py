"""Requests to the plugin's API, signed by Label Studio's own SDK."""

from collections.abc import Iterator
from typing import Any

import httpx
from label_studio_sdk.base_client import LabelStudioBase
from label_studio_sdk.core.api_error import ApiError

from stumper._errors import InputError, ServerError
from stumper._http import client_for


class Api:
    def __init__(self, url: str, api_key: str) -> None:
        self.url = url.rstrip("/")
        self.api_key = api_key
        try:
            self._http = client_for(self.url, timeout=300)
            # The base of `LabelStudio` exchanges tokens in the same way, and imports seconds sooner.
            self._signer = LabelStudioBase(base_url=self.url, api_key=api_key, httpx_client=self._http)
        except ApiError as error:
            raise InputError(f"the API key cannot be used: {error.body}") from None
        except (ValueError, httpx.InvalidURL) as error:
            raise InputError(f"{url!r} is not a server's address ({error})") from None

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        refused = f"{self.url} refused the API key; it takes a manager's personal access token"
        try:
            headers = self._signer._client_wrapper.get_headers()
            response = self._http.request(
                method, f"{self.url}/api/stumper/{path}", headers=headers, **options
            )
        except httpx.HTTPError as error:
            raise ServerError(f"cannot reach {self.url} ({error}); is `stumper up` running?") from None
        except ApiError:
            raise InputError(refused) from None
        except ValueError:
            raise ServerError(f"{self.url} does not answer as Label Studio does") from None
        if response.is_success:
            return response
        if response.status_code in (401, 403):
            raise InputError(refused)
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        detail = response.json().get("detail") if is_json else None
        if response.is_client_error and detail:
            raise InputError(detail)
        raise ServerError(
            detail or f"{self.url} answered {response.status_code}; does it have Stumper's plugin?"
        )

    def get(self, path: str, **query: Any) -> Any:
        return self.send("GET", path, params=query).json()

    def post(self, path: str, body: object = None) -> Any:
        return self.send("POST", path, json=body or {}).json()

    def pages(self, path: str) -> Iterator[dict[str, Any]]:
        after = 0
        while page := self.get(path, after=after):
            yield from page
            after = page[-1]["id"]
