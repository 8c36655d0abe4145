"""Lines, files and serial ports to blocks of times and values."""
