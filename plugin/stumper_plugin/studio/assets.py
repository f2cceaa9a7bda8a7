"""The stock routes that annotators get as they are: files that are the same for everyone."""

from core.urls import urlpatterns as stock

_SHARED = ("^react-app/", "^static/", r"^sw\.js$", r"^favicon\.ico$")

asset_routes = [route for route in stock if str(route.pattern).startswith(_SHARED)]
