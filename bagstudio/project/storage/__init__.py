"""The project file: its SQLite tables, and what is kept in them."""
