"""Policies: memory, then a network. Their file, their import and export, and their fixed-point form."""
