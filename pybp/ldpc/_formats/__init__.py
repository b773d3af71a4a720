"""One module for each file format. ``parse`` gives Contents, and ``render`` yields bytes."""
