"""The panel that edits the label of the selected bags."""
