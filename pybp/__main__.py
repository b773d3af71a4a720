"""``python -m pybp`` is the ``pybp`` command."""

from pybp.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
