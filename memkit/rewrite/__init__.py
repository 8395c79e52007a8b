"""Writing a copy of history without some texts, and cleaning a clone of the original."""
