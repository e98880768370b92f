"""The names of the capsules of Arrow's PyCapsule interface."""

SCHEMA = "arrow_schema"
ARRAY = "arrow_array"
STREAM = "arrow_array_stream"
