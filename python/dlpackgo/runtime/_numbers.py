"""The numbers that Go and Python share.

Do not edit. pkg/pycall/facts/numbers.go describes them, and says how to render this module again.
"""

# The classes of the runtime package, which come before a module's own.
ITERATOR_CLASS = 0
OPAQUE_CLASS = 1
ERROR_CLASS = 2
SET_CLASS = 3
RECORDS_CLASS = 4
TIME_CLASS = 5
DURATION_CLASS = 6
BIG_INT_CLASS = 7
ARRAY_IN_PLACE_CLASS = 8
SEQUENCE_VIEW_CLASS = 9
MAPPING_VIEW_CLASS = 10
SET_VIEW_CLASS = 11
FRAME_CLASS = 12
FIRST_CLASS = 13

# The forms of an array.
NO_FORM = 0
DEFAULT_FORM = 1
NUMPY_FORM = 2
TENSOR_FORM = 3
TORCH_FORM = 4
JAX_FORM = 5
LIST_FORM = 6
OTHER_FORM = 7

# How much Python wants from an io.Reader.
READ_FULLY = 0
READ_ONCE = 1
READ_LINE = 2

# Whether Go may read ahead in a Python file, and give back what it does not use.
REWINDS_POORLY = 0
REWINDS_CHEAPLY = 1
REWINDS_UNSEEN = 2

# Where a Python object has a method of a Go interface.
METHOD_MISSING = 0
METHOD_IN_GO = 1
METHOD_IN_PYTHON = 2
