"""What Python says better than C: which route a type takes, and the talk with ``__dlpack__``.

The extension embeds these files, and at first use runs them as one module. So they import each other
for the type checker only. They never import a framework: where one of its tensors exists, the framework
is loaded already.
"""
