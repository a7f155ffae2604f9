"""The microcontroller boards: building, uploading, and storing a policy."""
