"""The review page: a store served to a browser on this machine."""
