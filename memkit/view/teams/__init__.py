"""Team sources, which are read beside the personal store and never written."""
