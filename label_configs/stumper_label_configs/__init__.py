"""The labelling interfaces, as Label Studio configs. A modality stage joins several."""
