"""The modality study: people answer questions on clips by looking, reading or listening alone."""
