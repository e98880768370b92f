# The build writes this module, from internal/emit/templates/functions.py.tmpl.

from ._description import Function

BY_KEY: dict[str, Function]
