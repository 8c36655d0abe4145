"""Where the live loop's events and status go."""
