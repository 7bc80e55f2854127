"""The Python side of sharding: settings, wishes and planning. The planner is in the engine."""
