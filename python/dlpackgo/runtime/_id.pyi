# The build writes this module: see internal/build/identity.go.

BUILD: str
HAS_RACE_DETECTOR: bool
