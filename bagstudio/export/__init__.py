"""What can be handed over: tables, overlays, masks, GeoJSON, a report and the data itself."""
