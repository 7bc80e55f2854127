"""What the tools that look inside a run share, and those of them that see each op."""
