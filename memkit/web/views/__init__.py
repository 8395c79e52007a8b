"""What each address answers: a function from a `Visit` to a response."""
