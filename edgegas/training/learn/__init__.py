"""The page's Learn: brings a model up to date with a folder."""
