"""Each sub-folder is a model."""
