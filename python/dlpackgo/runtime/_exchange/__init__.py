"""Takes tensors in from other libraries. A hand-written extension has this folder too."""
