"""Serial ports, the connection to a board, and its wire protocol."""
