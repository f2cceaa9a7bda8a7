"""Annotators need no call beyond those that every kind has."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
