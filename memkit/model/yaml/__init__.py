"""Reading YAML, and changing it without restyling it."""
