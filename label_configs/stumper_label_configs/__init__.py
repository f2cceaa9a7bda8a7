"""The labelling interfaces, as Label Studio configs named KIND_STAGE.xml."""
