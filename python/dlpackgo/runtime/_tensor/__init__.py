"""The Python half of Tensor, and its dtype."""
