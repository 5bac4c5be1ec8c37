"""The dialogs that make bags and groups, and find a project's files again."""
