"""People write questions that need several modalities, and groups like a modality study's check them."""
