"""The managers' pages inside Label Studio. Their buttons call the same API as the SDK."""
