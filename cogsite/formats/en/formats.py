# Lists and the pages of accounts print times in this form.
DATETIME_FORMAT = "j M Y, H:i T"
