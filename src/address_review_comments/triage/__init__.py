"""Reading a review: what needs an answer, how severe it is, and what is boilerplate."""
