"""Every use of Label Studio's internals, so that an upgrade touches one place."""
