"""What Python says better than C: which route a type takes, and the talk with ``__dlpack__``.

The extension embeds these files, and at first use runs them as one module. So they import each other
for the type checker only. First use may come where an import would fail, so they take nothing from the
standard library that the runtime package has not loaded. Nor do they import a framework: where one of its
tensors exists, it is loaded already.
"""
