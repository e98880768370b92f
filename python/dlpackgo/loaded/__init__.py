"""The modules that dlpackgo.load has built. Any process that shares the cache can import them by name."""

from dlpackgo_build import loads as _loads

__path__ = [str(_loads.directory())]
