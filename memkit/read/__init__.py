"""What the store holds, as one caller sees it."""
