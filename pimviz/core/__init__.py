"""Reading dumps, programs and networks, and running them."""
