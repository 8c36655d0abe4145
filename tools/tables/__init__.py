"""The accuracy and safety tables. Each function gives one, as rows under a row of headings."""
