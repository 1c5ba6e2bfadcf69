"""Setting up agent hosts, and the hook that they call."""
