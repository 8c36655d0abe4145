"""`--web`: a page that shows the device, and lets a person teach and update it."""
