"""Reading a review: severity, stacks, CI."""
