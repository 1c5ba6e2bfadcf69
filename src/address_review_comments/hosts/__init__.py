"""Setting up agent hosts, and the hook that they call."""

AGENT_HOSTS = ("claude", "codex", "opencode", "gemini", "pi")
ALL_HOSTS = (*AGENT_HOSTS, "cursor", "windsurf", "claude-desktop")
RUN_TOOLS = ("start_review_workflow", "github_review_checkpoint")
