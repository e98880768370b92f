"""Runs dlpackgo's Go command: for the dlpackgo script, for setup.py and for projects' builds.

This is apart from the dlpackgo package because it must work before that package's extension exists.
"""


class BuildError(Exception):
    """A failure that its message explains with no traceback."""
