"""Input beyond these is refused. Each is far above real use."""

LINE_CHARACTERS = 32_768
COLUMNS = 1_024
TEXT_FILE_BYTES = 1_000_000_000
DOCUMENT_BYTES = 200_000_000
"""For a workbook, unpacked, or a JSON document: both are held in memory whole."""
