"""Offering changes for approval, and deciding on them."""
