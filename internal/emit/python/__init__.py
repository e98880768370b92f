"""What every built package carries. The generator writes its own module over this one."""
