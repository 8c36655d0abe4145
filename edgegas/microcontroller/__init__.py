"""`edgegas export`: a model of smells that stay, as C for a microcontroller."""
