"""Go functions as operators of torch and JAX. None of this is loaded until one is asked for."""
