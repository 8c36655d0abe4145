"""What a device was taught and the models that it made of that, as plain files."""
