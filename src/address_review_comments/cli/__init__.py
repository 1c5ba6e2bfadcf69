"""Commands: parse, wire, print. Each imports what it runs only when it runs."""
