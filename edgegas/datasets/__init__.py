"""Folders of labelled recordings. A device reads them too, so nothing here needs `[train]`."""
