"""Every kind of data file as a table: arrays, workbooks, archives and calendars."""
