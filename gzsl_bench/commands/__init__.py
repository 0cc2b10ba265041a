"""A function for each command, which `gzsl_bench` exports."""
