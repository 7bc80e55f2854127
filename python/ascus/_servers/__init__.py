"""Parameters that another process keeps and updates: a parameter server, or a helper on this host."""
