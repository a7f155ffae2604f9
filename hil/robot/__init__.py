"""The robot behind the link: its environment, its safety layer, and getting it to stand."""
