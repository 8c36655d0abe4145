"""The guided recorder."""
