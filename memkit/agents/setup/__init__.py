"""`memkit setup`: connecting a client."""
