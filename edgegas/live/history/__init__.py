"""The recent recordings: cut from the stream, kept as plain files, and labelled by a person."""
