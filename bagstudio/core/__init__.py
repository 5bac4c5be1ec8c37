"""The types and rules that every layer shares. Import from the modules themselves."""
