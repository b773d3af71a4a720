"""Scripts to run and to read: ``python examples/NAME.py``."""
