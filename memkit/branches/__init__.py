"""Reading the branches on which proposals wait."""
