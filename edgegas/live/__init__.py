"""`run`: commands go into the loop, and events and a status come out."""
