"""Stage 5: what the approved drafts amount to, as real commits and as answers."""
